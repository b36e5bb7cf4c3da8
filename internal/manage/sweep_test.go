package manage

import (
	"testing"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/store"
)

func TestTheSweepErasesAFallbacksLastClicks(t *testing.T) {
	ctx, now := t.Context(), link.Now()
	db, err := store.OpenSQLite(ctx, t.TempDir())
	must(t, err)
	defer db.Close()
	s := &Service{Config: Config{Store: db, Clicks: &click.Ledger{Store: db}}}
	l := &link.Link{CarriedClicks: 5, Route: link.Route{
		ID: 1, Workspace: link.DefaultWorkspace, Domain: link.DefaultDomain, Name: "sale", Target: "https://example.com/", Status: 302, ExpiresAt: now - 1,
	}}
	l.SetExtras(link.Extras{FallbackURL: "https://example.com/over"})
	must(t, db.Create(ctx, &store.Creation{Links: []*link.Link{l}}))
	sweep := func(before link.Time) {
		for more := true; more; {
			more, err = s.SweepExpired(ctx, before)
			must(t, err)
		}
	}
	sweep(now)
	must(t, s.Clicks.Carry(ctx, []*link.Link{l}, false)) // as if they had been on their way
	sweep(now.Add(2 * lateClicks))
	totals, err := s.Clicks.Totals(ctx, click.RefOf(&l.Route))
	if must(t, err); totals[0] != 0 {
		t.Errorf("%d clicks are left", totals[0])
	}
}
