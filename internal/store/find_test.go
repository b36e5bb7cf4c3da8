package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"hop/internal/link"
	"hop/internal/search"
)

func TestSiftingInStepsFindsEachLinkOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		random := rand.New(rand.NewPCG(1, 2))
		var links []*link.Link
		for i := range link.ID(60) {
			l := newCode(i+1, fmt.Sprint("code", i))
			// On PostgreSQL each three share a Seq.
			if l.CreatedAt = link.Time(1000 + 10*i); s.shared {
				l.ID, l.CreatedAt = 1+i/3+i%3<<21, link.Time(1000+10*(i/3)-i%3)
			}
			if random.IntN(3) == 0 {
				l.Title, l.Tags = "wanted", []string{"wanted"}
			}
			links = append(links, l)
		}
		mustCreate(t, s, nil, links...)
		query, err := search.ParseQuery("wanted")
		must(t, err)
		blockOdd := func(r *link.Route) link.Finding { return link.Finding{Verdict: []link.Verdict{"", link.Block}[r.ID%2]} }

		for _, filter := range []search.Filter{{}, {Tag: "wanted"}, {Query: query}, {State: link.Blocked, Screen: blockOdd}} {
			filter.Workspace = link.DefaultWorkspace
			var want []link.ID
			for _, l := range links {
				if filter.Matches(l) {
					want = append(want, l.ID)
				}
			}
			slices.Sort(want)
			for range 10 {
				limit, rows := 1+random.IntN(7), 1+random.IntN(12)
				var got []link.ID
				for before, more := int64(0), true; more; more = before != 0 {
					page, rest, err := s.Sift(t.Context(), filter, before, limit, rows)
					must(t, err)
					if before = rest; len(page) >= limit {
						before = page[len(page)-1].Seq()
					}
					if len(page) > min(limit, rows)+2 {
						t.Fatalf("%+v: %d links for a limit of %d and %d rows", filter, len(page), limit, rows)
					}
					for _, l := range page {
						got = append(got, l.ID)
					}
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Fatalf("%+v with a limit of %d and %d rows finds %v, not %v", filter, limit, rows, got, want)
				}
			}
		}
	})
}
