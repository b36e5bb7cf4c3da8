package manage

import (
	"context"
	"math"
	"slices"
	"time"

	"hop/internal/click"
	"hop/internal/link"
)

// botGroups is into how many groups countBots splits one. With fewer it would read the same roll-ups more often.
const botGroups = 32

// Tally counts the redirects of people and of robots.
type Tally struct{ People, Bots int64 }

// since returns the period from the day before a time until now, as far back as a period can go.
func since(start time.Time) (click.Period, error) {
	now := time.Now()
	from := later(start.AddDate(0, 0, -1), now.AddDate(0, 0, 2-click.MaxBuckets))
	return click.ParsePeriod(click.Query{From: from.UTC().Format(time.DateOnly)}, now)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Tallies returns all redirects so far, for links that the Service has returned.
func (s *Service) Tallies(ctx context.Context, links ...*Link) ([]Tally, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	oldest := time.Now()
	for _, l := range links {
		if l.CreatedAt.Before(oldest) {
			oldest = l.CreatedAt
		}
	}
	period, err := since(oldest)
	if err != nil {
		return nil, err
	}
	// Only roll-ups count robots. Links without people's clicks seldom have any, so they are asked for together.
	var quiet []click.LinkRef
	bots := map[link.ID]int64{}
	for _, l := range links {
		if l.Clicks == 0 {
			quiet = append(quiet, l.ref)
		} else if err := s.countBots(ctx, []click.LinkRef{l.ref}, period, bots); err != nil {
			return nil, err
		}
	}
	if err := s.countBots(ctx, quiet, period, bots); err != nil {
		return nil, err
	}
	tallies := make([]Tally, len(links))
	for i, l := range links {
		tallies[i] = Tally{l.Clicks, bots[l.ref.ID]}
	}
	return tallies, nil
}

// countBots enters robots' requests for each link. It splits a group for as long as it has any.
func (s *Service) countBots(ctx context.Context, refs []click.LinkRef, period click.Period, bots map[link.ID]int64) error {
	if len(refs) == 0 {
		return nil
	}
	stats, _, err := s.Clicks.GroupStats(ctx, refs, period, 0)
	if err != nil || stats.Bots == 0 {
		return err
	}
	if len(refs) == 1 {
		bots[refs[0].ID] = stats.Bots
		return nil
	}
	for some := range slices.Chunk(refs, (len(refs)+botGroups-1)/botGroups) {
		if err := s.countBots(ctx, some, period, bots); err != nil {
			return err
		}
	}
	return nil
}

// WorkspaceTally returns all redirects of the workspace so far, and how often people
// have asked for unknown names where the actor may see that. The second is a lower
// bound, since a roll-up keeps only the most frequent names.
func (s *Service) WorkspaceTally(ctx context.Context, actor Actor) (tally Tally, unknown int64, err error) {
	if err := actor.Need(Read); err != nil {
		return tally, 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	period, err := since(time.Time{})
	if err != nil {
		return tally, 0, err
	}
	all, own := s.statsDomains(actor, 0)
	stats, _, err := s.Clicks.WorkspaceStats(ctx, actor.Workspace, all, period, 0)
	if err != nil {
		return tally, 0, err
	}
	names, err := s.Clicks.UnknownNames(ctx, own, period, math.MaxInt)
	return Tally{stats.Clicks, stats.Bots}, clicksOf(names), err
}

func clicksOf(leaders []click.Leader) (sum int64) {
	for _, l := range leaders {
		sum += l.Clicks
	}
	return sum
}
