package store

import (
	"slices"
	"sync"
	"testing"
)

func TestParallelLeasesNeverOverlap(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		firsts := make([]int64, 32)
		var nodes sync.WaitGroup
		for i := range firsts {
			nodes.Go(func() {
				var err error
				if firsts[i], err = s.Lease(t.Context(), "a", 1<<32); err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		slices.Sort(firsts)
		for i, first := range firsts {
			if first != int64(i)<<32 {
				t.Fatalf("blocks start at %v", firsts)
			}
		}
		if first, err := s.Lease(t.Context(), "b", 1); first != 0 || err != nil {
			t.Errorf("another counter starts at %d, %v", first, err)
		}
	})
}

func TestParallelCallersShareOneSecret(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		secrets := make([][16]byte, 8)
		var nodes sync.WaitGroup
		for i := range secrets {
			nodes.Go(func() {
				var err error
				if secrets[i], err = s.Secret(t.Context(), CodeKey); err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		other, err := s.Secret(t.Context(), "other")
		must(t, err)
		if secrets = slices.Compact(secrets); len(secrets) != 1 || secrets[0] == other {
			t.Errorf("got %x, and %x under another name", secrets, other)
		}
	})
}
