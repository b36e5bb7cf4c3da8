package manage

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/search"
	"hop/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheMostClickedComeInOrderHoweverEarlyAPageGivesUp(t *testing.T) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	db, err := store.OpenSQLite(ctx, t.TempDir())
	must(t, err)
	defer db.Close()
	s := &Service{Config: Config{Store: db, Clicks: &click.Ledger{Store: db}}}
	var links, clicked []*link.Link
	for id := range link.ID(200) {
		l := &link.Link{CreatedAt: link.Time(1000 + id), CarriedClicks: random.Int64N(2) * (1 + id*37%200), Route: link.Route{
			ID: id + 1, Workspace: link.DefaultWorkspace, Domain: link.DefaultDomain, Name: fmt.Sprint("code", id), Target: "https://example.com/", Status: 302,
		}}
		if links = append(links, l); l.CarriedClicks > 0 {
			clicked = append(clicked, l)
		}
	}
	must(t, db.Create(ctx, &store.Creation{Links: slices.Clone(links)}))
	must(t, s.Clicks.Carry(ctx, clicked, false))
	slices.SortFunc(links, func(a, b *link.Link) int {
		return cmp.Or(cmp.Compare(b.CarriedClicks, a.CarriedClicks), link.CompareAge(b, a))
	})

	gaveUp := 0
	for range 60 {
		n, rows, oneIn := 1+random.IntN(8), 1+random.IntN(250), 1+random.Int64N(30)
		filter := search.Filter{Workspace: link.DefaultWorkspace, State: link.Blocked, Screen: func(r *link.Route) (f link.Finding) {
			if r.ID%oneIn == 0 {
				f.Verdict = link.Block
			}
			return f
		}}
		var want, got []link.ID
		for _, l := range links {
			if filter.Matches(l) {
				want = append(want, l.ID)
			}
		}
		for after, more := (place{Rank: click.Top, ByClicks: true}), true; more; {
			found, next, err := s.mostClicked(ctx, filter, after, n, rows)
			must(t, err)
			for _, f := range found {
				got, after = append(got, f.ID), f.place
			}
			if more = len(found) == n; next.NextCursor != "" {
				_, err := open(Page{Cursor: next.NextCursor}, &after)
				must(t, err)
				more, gaveUp = true, gaveUp+1
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("pages of %d from %d rows give %v, not %v", n, rows, got, want)
		}
	}
	if gaveUp == 0 {
		t.Error("no page gave up")
	}
}
