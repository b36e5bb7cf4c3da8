package store

import (
	"testing"

	"hop/internal/link"
)

func TestFenceHoldsWithinOneTransaction(t *testing.T) {
	for _, forwardingFirst := range []bool{true, false} {
		eachDatabase(t, func(t *testing.T, s *Store) {
			first, second, beside := newAlias(16, "Docs"), newAlias(32, "docs/a"), newAlias(48, "docs-a/b")
			first.SetExtras(link.Extras{ForwardPath: true})
			second.Workspace, beside.Workspace = 17, 17
			if !forwardingFirst {
				first, second = second, first
			}
			w := holdWrites(s)
			jobs := []*job{w.create(nil, first), w.create(nil, second, beside)}
			w.drain()
			for _, j := range jobs {
				must(t, <-j.done)
			}
			if w.transactions != 1 {
				t.Errorf("there are %d transactions, want 1", w.transactions)
			}
			wantLink(t, s, first.Name, first.ID)
			wantLink(t, s, second.Name, 0)
			wantLink(t, s, beside.Name, beside.ID)
		})
	}
}

func TestSpendGoesByTheStoredLinkAndNotTheCachedOne(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		l := newAlias(16, "few")
		l.MaxClicks = 5
		cached := l.Route
		mustCreate(t, s, nil, l)
		for _, c := range []struct {
			limit            int64
			deleted, granted bool
		}{{5, false, true}, {1, false, false}, {0, false, true}, {0, true, false}} {
			l.Version, l.MaxClicks, l.Deleted = l.Version+1, c.limit, c.deleted
			if stored, err := update(t, s, l); !stored {
				t.Fatalf("the link is not updated: %v", err)
			}
			if granted, err := s.Spend(t.Context(), &cached); granted != c.granted || err != nil {
				t.Errorf("with %+v, Spend = %v, %v", c, granted, err)
			}
		}
	})
}
