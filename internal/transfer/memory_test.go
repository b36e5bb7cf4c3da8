package transfer

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hop/internal/manage"
)

// sentKeys returns the keys that an import of a file sends.
func sentKeys(t rapid.TB, text string) (keys []string) {
	file, err := openText(text, Options{})
	if err != nil {
		t.Fatal(err)
	}
	job := Job{Done: func(Row) error { return nil }, Send: func(_ context.Context, batch manage.Import) ([]manage.Imported, error) {
		for _, r := range batch.Links {
			keys = append(keys, r.Key)
		}
		return make([]manage.Imported, len(batch.Links)), nil
	}}
	if err := job.Run(context.Background(), file.Rows); err != nil {
		t.Fatal(err)
	}
	return keys
}

// Keys are stored. If these change, a second run of an earlier import doubles its links.
func TestRowKeysArePinned(t *testing.T) {
	got := sentKeys(t, `URL,Domain,Title,Tags,Owner,Created,Starts,Expires,Max clicks,Fallback URL,Rules,Alias
a.example
a.example
a.example,S.example,Tea,"y,X",Kim
a.example,,,,,2024-01-02,2024-01-03,2024-01-04,5,b.example,"[{""countries"":[""DE""],""url"":""c.example""}]"
a.example,,,,,,,,,,,named`)
	full := rowKeys{repeats: map[uint64]uint32{}, rows: remembered}
	for i := range uint64(remembered) {
		full.repeats[i] = 1
	}
	got = append(got, full.of(&manage.Record{URL: "a.example"}, nil))
	want := []string{"ra6065_H5GujvBiX.1", "ra6065_H5GujvBiX.2", "6FGnnJLNa03yx7Jp.1", "5OvFXDrAoUHDj6y4.1", "", "~0003d091ra6065_H5GujvBiX"}
	if !slices.Equal(got, want) {
		t.Errorf("the keys are %#v, want %q", got, want)
	}
}

func TestRowKeysAreDistinctAndSurviveSortingAndAdding(t *testing.T) {
	rows := rapid.SliceOfN(rapid.StringMatching(`[ab]\.example,(Kim|Lee|),(2030-01-0[12]|),[12]?`), 1, 12)
	rapid.Check(t, func(t *rapid.T) {
		byKey := func(rows []string) map[string]string {
			found := map[string]string{}
			for i, key := range sentKeys(t, "URL,Owner,Expires,Max clicks\n"+strings.Join(rows, "\n")) {
				found[key] = rows[i]
			}
			if len(found) != len(rows) {
				t.Fatalf("%q have the keys %q", rows, slices.Collect(maps.Keys(found)))
			}
			return found
		}
		first := rows.Draw(t, "rows")
		later := byKey(rapid.Permutation(slices.Concat(first, rows.Draw(t, "added"))).Draw(t, "sorted"))
		for key, row := range byKey(first) {
			if later[key] != row {
				t.Fatalf("the key of %q has gone to %q", row, later[key])
			}
		}
	})
}

func TestRowKeysSurviveASpreadsheet(t *testing.T) {
	before := sentKeys(t, "url,tags,created,clicks,owner\na.example,x|y,2024-03-24 10:30:15,5,Kim")
	after := sentKeys(t, "Owner;URL;Tags;Created;Clicks\r\nKim;a.example;Y, x;24.03.2024 10:30;9\r\n")
	if !slices.Equal(before, after) {
		t.Errorf("%q has become %q", before, after)
	}
}
