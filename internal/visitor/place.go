package visitor

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"

	"github.com/oschwald/maxminddb-golang/v2"
	"github.com/phuslu/iploc"
)

const maxGeoIPFile = 1 << 30

// Place is where a visitor is. Country is an ISO 3166-1 code. What is not
// known is empty.
type Place struct{ Country, City string }

// Atlas finds places. The zero Atlas knows countries only. It is safe for
// concurrent use.
type Atlas struct {
	cities *maxminddb.Reader
	// places holds decoded records, by their offset in the file.
	places *memo[Place]
}

// OpenAtlas reads a MaxMind database. The file is copied into memory, because
// a mapped one would crash the process when an updater overwrites it.
func OpenAtlas(path string) (Atlas, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxGeoIPFile {
		return Atlas{}, fmt.Errorf("%s is larger than the limit of 1 GiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Atlas{}, err
	}
	cities, err := maxminddb.OpenBytes(data)
	if err != nil {
		return Atlas{}, fmt.Errorf("%s is not a whole, unpacked .mmdb file: %w", path, err)
	}
	return Atlas{cities, new(memo[Place])}, nil
}

// Find believes a CDN's country first, then the file, then the built-in table.
func (a Atlas) Find(address netip.Addr, cdnCountry []byte) Place {
	p := a.lookUp(address)
	if len(cdnCountry) == 2 {
		if country := isoCountry(capitals(cdnCountry[0], cdnCountry[1])); country != "" && country != p.Country {
			return Place{Country: country}
		}
	}
	if p.Country == "" && address.IsValid() {
		p.Country = isoCountry(iploc.IPCountry(address))
	}
	return p
}

func (a Atlas) lookUp(address netip.Addr) Place {
	if a.cities == nil || !address.IsValid() {
		return Place{}
	}
	result := a.cities.Lookup(address)
	if !result.Found() {
		return Place{}
	}
	return a.places.get(uint64(result.Offset()), func() Place {
		// A record that is damaged, or laid out in another way, leaves the place unknown.
		var country, plainCountry, city, plainCity string
		_ = result.DecodePath(&country, "country", "iso_code")
		_ = result.DecodePath(&plainCountry, "country_code")
		_ = result.DecodePath(&city, "city", "names", "en")
		_ = result.DecodePath(&plainCity, "city")
		return Place{isoCountry(cmp.Or(country, plainCountry)), cmp.Or(city, plainCity)}
	})
}

// letterPairs is AA, AB and so on to ZZ, in one string.
var letterPairs = func() string {
	var pairs []byte
	for i := range 26 * 26 {
		pairs = append(pairs, 'A'+byte(i/26), 'A'+byte(i%26))
	}
	return string(pairs)
}()

// capitals returns two letters in upper case, or "", without allocating.
func capitals(first, second byte) string {
	i, j := int((first|0x20)-'a'), int((second|0x20)-'a')
	if i >= 26 || j >= 26 {
		return ""
	}
	return letterPairs[2*(26*i+j):][:2]
}

// isoCountry drops the codes that stand for "unknown", Tor or a continent.
func isoCountry(code string) string {
	capital := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	if len(code) != 2 || !capital(code[0]) || !capital(code[1]) || code == "ZZ" || code == "XX" || code == "EU" || code == "AP" {
		return ""
	}
	return code
}
