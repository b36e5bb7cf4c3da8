package visitor

import (
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCountriesAreBuiltIn(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"81.2.69.142", "", "GB"}, {"8.8.8.8", "", "US"}, {"2001:200::1", "", "JP"},
		{"127.0.0.1", "", ""}, {"10.0.0.1", "", ""}, {"::1", "", ""}, {"::", "", ""}, {"fd00::1", "", ""}, {"none", "", ""},
		{"8.8.8.8", "de", "DE"}, {"10.0.0.1", "FR", "FR"},
		{"8.8.8.8", "XX", "US"}, {"8.8.8.8", "T1", "US"}, {"8.8.8.8", "DEU", "US"}, {"8.8.8.8", "\xff\xff", "US"},
	} {
		address, _ := netip.ParseAddr(c[0])
		if got := (Atlas{}).Find(address, []byte(c[1])); got != (Place{Country: c[2]}) {
			t.Errorf("%s with header %q is in %+v, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestCitiesAreThoseOfTheFile(t *testing.T) {
	t.Parallel()
	atlas, err := OpenAtlas(corpus(t, "maxmind/GeoLite2-City-Test.mmdb"))
	must(t, err)
	type record struct {
		City    struct{ Names map[string]string }
		Country struct {
			Code string `json:"iso_code"`
		}
	}
	var cities int
	for _, networks := range readJSON[[]map[string]record](t, corpus(t, "maxmind/GeoLite2-City-Test.json")) {
		for network, r := range networks {
			got, want := atlas.Find(netip.MustParsePrefix(network).Addr(), nil), Place{r.Country.Code, r.City.Names["en"]}
			if got.City != want.City || (want.Country != "" && got != want) {
				t.Errorf("%s is in %+v, want %+v", network, got, want)
			}
			cities += min(len(want.City), 1)
		}
	}
	if cities < 5 {
		t.Errorf("only %d cities were checked", cities)
	}
	for _, c := range [][4]string{{"81.2.69.142", "GB", "GB", "London"}, {"81.2.69.142", "FR", "FR", ""}, {"8.8.8.8", "", "US", ""}} {
		if got := atlas.Find(netip.MustParseAddr(c[0]), []byte(c[1])); got != (Place{c[2], c[3]}) {
			t.Errorf("%s with header %q is in %+v", c[0], c[1], got)
		}
	}
}

func TestBrokenFilesAreRefusedOrHarmless(t *testing.T) {
	t.Parallel()
	whole, err := os.ReadFile(corpus(t, "maxmind/GeoLite2-City-Test.mmdb"))
	must(t, err)
	path := filepath.Join(t.TempDir(), "city.mmdb")
	for _, data := range [][]byte{nil, whole[:len(whole)/2]} {
		must(t, os.WriteFile(path, data, 0o600))
		if _, err := OpenAtlas(path); err == nil || !strings.Contains(err.Error(), "not a whole, unpacked .mmdb file") {
			t.Errorf("%d bytes of the file give %v", len(data), err)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		data := slices.Clone(whole)
		for range 200 {
			data[random.IntN(len(data)-300)] = byte(random.Uint32())
		}
		must(t, os.WriteFile(path, data, 0o600))
		atlas, _ := OpenAtlas(path)
		for _, address := range []string{"81.2.69.142", "2.125.160.216", "89.160.20.112", "2001:218::1"} {
			if got := atlas.Find(netip.MustParseAddr(address), nil); len(got.Country) != 2 {
				t.Fatalf("%s is in %+v", address, got)
			}
		}
	}
}
