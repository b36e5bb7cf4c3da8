package store

import (
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"

	"hop/internal/link"
)

func TestLinkIsReadAsItWasWritten(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		l := &link.Link{
			Route: link.Route{
				ID: 1 << 40, Workspace: 17, Domain: 33, Version: 1, Name: "Größe/🍕", Alias: true,
				Target: "https://example.com/?a=$1", StartsAt: 1e12, ExpiresAt: 2e12, Status: 307, Disabled: true,
			},
			Title: "it's <b>", Tags: []string{"a b", "c,d"}, CreatedAt: 5, UpdatedAt: 5,
		}
		check := func() {
			t.Helper()
			if got, err := s.Link(t.Context(), 33, "GRÖSSE/🍕"); !reflect.DeepEqual(got, l) || err != nil {
				t.Errorf("Link = %+v, %v; want %+v", got, err, l)
			}
			got, err := s.Routes(t.Context(), []link.Key{link.KeyOf(link.DefaultDomain, l.Name), l.Key()})
			if want := [][]link.Route{nil, {l.Route}}; !reflect.DeepEqual(got, want) || err != nil {
				t.Errorf("Routes = %+v, %v; want %+v", got, err, want)
			}
		}
		mustCreate(t, s, nil, l)
		check()
		l.Version, l.Target, l.Status, l.StartsAt, l.ExpiresAt = 2, "tel:1", 301, 7, 0
		l.Disabled, l.Deleted, l.Title, l.Tags, l.UpdatedAt = false, true, "", nil, 6
		_, err := update(t, s, l)
		must(t, err)
		check()
	})
}

func TestNewNameNeverTakesOverASpelling(t *testing.T) {
	elsewhere := func(l *link.Link) *link.Link { l.Domain += 16; return l }
	for name, c := range map[string]struct {
		first, second func(link.ID, string) *link.Link
		name          string
		// want is the name that the second link gets, if it is stored.
		want string
	}{
		"alias, same alias":          {newAlias, newAlias, "aB3", ""},
		"alias, alias in other case": {newAlias, newAlias, "AB3", ""},
		"code, alias in other case":  {newCode, newAlias, "AB3", ""},
		"alias, code in other case":  {newAlias, newCode, "AB3", "recoded"},
		"code, same code":            {newCode, newCode, "aB3", "recoded"},
		"code, code in other case":   {newCode, newCode, "Ab3", "Ab3"},
		"alias, alias in other domain": {
			newAlias, func(id link.ID, name string) *link.Link { return elsewhere(newAlias(id, name)) }, "aB3", "aB3",
		},
	} {
		for order, grouped := range map[string]bool{"in turn": false, "in one group": true} {
			t.Run(name+"/"+order, func(t *testing.T) {
				eachDatabase(t, func(t *testing.T, s *Store) {
					w := holdWrites(s)
					if grouped {
						w.create(nil, c.first(1, "aB3"))
					} else {
						mustCreate(t, s, nil, c.first(1, "aB3"))
					}
					l := c.second(2, c.name)
					j := w.create(nil, l)
					w.drain()
					must(t, <-j.done)
					wantLink(t, s, "aB3", 1)
					if stored := j.creation.Results[0] != nil; stored != (c.want != "") {
						t.Fatalf("stored is %v", stored)
					}
					if c.want == "" {
						return
					}
					if got, err := s.Link(t.Context(), l.Domain, c.want); !reflect.DeepEqual(got, l) || err != nil {
						t.Errorf("%q leads to %+v, %v; want %+v", c.want, got, err, l)
					}
				})
			})
		}
	}
}

func TestTombstoneKeepsItsName(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		l := newAlias(1, "menu")
		mustCreate(t, s, nil, l)
		l.Version, l.Deleted = 2, true
		_, err := update(t, s, l)
		must(t, err)
		if mustCreate(t, s, nil, newAlias(2, "menu")).Results[0] != nil {
			t.Error("a deleted link's name was given out again")
		}
	})
}

func TestOneOfParallelUpdatesWins(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		var changes []link.Change
		s.OnChange(func(c []link.Change) { changes = append(changes, c...) })
		mustCreate(t, s, nil, newCode(1, "aB3"), newCode(2, "Ab3"))
		changes = nil
		winners := make(chan string, 8)
		var editors sync.WaitGroup
		for _, title := range "abcdefgh" {
			editors.Go(func() {
				l := newCode(1, "aB3")
				l.Version, l.Title = 2, string(title)
				if ok, err := update(t, s, l); err != nil {
					t.Error(err)
				} else if ok {
					winners <- l.Title
				}
			})
		}
		editors.Wait()
		if len(winners) != 1 {
			t.Fatalf("%d updates of one version succeeded", len(winners))
		}
		for name, title := range map[string]string{"aB3": <-winners, "Ab3": ""} {
			if l, err := s.Link(t.Context(), link.DefaultDomain, name); err != nil || l.Title != title {
				t.Errorf("%s is %+v, %v; want the title %q", name, l, err, title)
			}
		}
		if want := []link.Change{{Key: link.KeyOf(link.DefaultDomain, "ab3"), ID: 1, Version: 2}}; !slices.Equal(changes, want) {
			t.Errorf("announced %+v, want %+v", changes, want)
		}
	})
}

// A cache that dropped an entry before the commit could read the old link again.
func TestChangeIsAnnouncedOnceItCanBeRead(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		var seen [][]link.Route
		var err error
		s.OnChange(func(c []link.Change) { seen, err = s.Routes(t.Context(), []link.Key{c[0].Key}) })
		l := newAlias(1, "Menu")
		mustCreate(t, s, nil, l)
		if !reflect.DeepEqual(seen, [][]link.Route{{l.Route}}) || err != nil {
			t.Errorf("the listener read %+v, %v", seen, err)
		}
	})
}

func TestSnapshotNeitherSeesNorBlocksAWrite(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		mustCreate(t, s, nil, newCode(1, "a"))
		var counts [2]int
		must(t, run(t.Context(), s.readers, snapshot, func(c session) error {
			const count = `SELECT count(*) FROM links`
			_, before := queryRow(t.Context(), c, count, nil, &counts[0])
			write := s.Create(t.Context(), creationOf(nil, newCode(2, "b")))
			_, after := queryRow(t.Context(), c, count, nil, &counts[1])
			return errors.Join(before, write, after)
		}))
		if counts != [2]int{1, 1} {
			t.Errorf("one snapshot counted %v links", counts)
		}
	})
}
