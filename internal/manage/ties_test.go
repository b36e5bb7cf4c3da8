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
	"hop/internal/testbed"
)

// withTies returns a Service whose links share a Seq in groups of up to four, as imported ones
// can on PostgreSQL, and the links from the newest. They have one tag and no clicks.
func withTies(t *testing.T) (*Service, []*link.Link) {
	t.Helper()
	db, err := store.OpenPostgres(t.Context(), testbed.Database(t))
	must(t, err)
	t.Cleanup(db.Close)
	random := rand.New(rand.NewPCG(1, 2))
	var links []*link.Link
	for group := range int64(12) {
		for _, earlier := range random.Perm(1 + random.IntN(4)) {
			links = append(links, &link.Link{CreatedAt: link.Time(1000 - earlier), Tags: []string{"x"}, Route: link.Route{
				ID: int64(earlier)<<21 + group + 1, Workspace: link.DefaultWorkspace, Domain: link.DefaultDomain,
				Name: fmt.Sprint("code", random.Int64()), Target: "https://example.com/", Status: 302,
			}})
		}
	}
	must(t, db.Create(t.Context(), &store.Creation{Links: slices.Clone(links)}))
	slices.SortFunc(links, func(a, b *link.Link) int { return link.CompareAge(b, a) })
	return &Service{Config: Config{Store: db, Clicks: &click.Ledger{Store: db}}}, links
}

func TestPagesByPositionHaveEachLinkOnce(t *testing.T) {
	s, links := withTies(t)
	ctx := t.Context()
	for _, tag := range []string{"", "x"} {
		q := &selector{filters: []search.Filter{{Workspace: link.DefaultWorkspace, Tag: tag}}}
		for order, read := range map[string]func(Span) (Counted[*link.Link], error){
			"newest":       func(span Span) (Counted[*link.Link], error) { return s.indexedSpan(ctx, q, false, span) },
			"oldest":       func(span Span) (Counted[*link.Link], error) { return s.indexedSpan(ctx, q, true, span) },
			"most clicked": func(span Span) (Counted[*link.Link], error) { return s.rankedSpan(ctx, q, span) },
		} {
			for limit := 1; limit <= 5; limit++ {
				var got []*link.Link
				for offset := 0; offset <= len(links); offset += limit {
					page, err := read(Span{offset, limit})
					must(t, err)
					got = append(got, page.Items...)
				}
				if order == "oldest" {
					slices.Reverse(got)
				}
				if slices.CompareFunc(got, links, func(a, b *link.Link) int { return cmp.Compare(a.ID, b.ID) }) != 0 {
					t.Errorf("pages of %d of the %s with tag %q repeat, miss or swap links", limit, order, tag)
				}
			}
		}
	}
}

func TestTheMostClickedKeepLinksWithOnePlaceTogether(t *testing.T) {
	s, links := withTies(t)
	filter := search.Filter{Workspace: link.DefaultWorkspace}
	for n := 1; n <= 3; n++ {
		seen := 0
		for after := (place{Rank: click.Top, ByClicks: true}); ; {
			found, _, err := s.mostClicked(t.Context(), filter, after, n, pageReads)
			if must(t, err); len(found) == 0 {
				break
			}
			seen, after = seen+len(found), found[len(found)-1].place
		}
		if seen != len(links) {
			t.Errorf("pages of %d have %d links of %d", n, seen, len(links))
		}
	}
}
