package store

import (
	"slices"
	"testing"

	"hop/internal/link"
)

func FuzzFeedRow(f *testing.F) {
	f.Add([]byte("16 2 1 menu\n32 1 1 a b \n"), " 1 Thé ", int64(16))
	f.Add([]byte("x\n\n99999999999999999999"), everything, int64(-1))
	f.Fuzz(func(t *testing.T, data []byte, name string, id int64) {
		changes := parseChanges(data)
		if link.Possible([]byte(name)) {
			changes = append(changes, link.Change{Key: link.KeyOf(id, name), ID: id, Version: 2})
		}
		row := feedRow(changes)[1].([]byte)
		if again := parseChanges(row); !slices.Equal(again, changes) || string(row) == everything {
			t.Fatalf("%+v is written as %q, and read as %+v", changes, row, again)
		}
	})
}
