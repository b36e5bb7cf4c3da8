package store

import (
	"context"

	"hop/internal/link"
)

// Total is a number of people's clicks.
type Total struct {
	Subject
	Workspace link.ID
	Clicks    int64
}

// AddTotals adds to the links' totals.
func (c Clicks) AddTotals(ctx context.Context, totals []Total) error {
	return c.addTotals(ctx, totals, false, "")
}

// CarryTotals is AddTotals, but only once for each link.
func (c Clicks) CarryTotals(ctx context.Context, totals []Total) error {
	return c.addTotals(ctx, totals, true, `, carried = TRUE WHERE NOT click_totals.carried`)
}

// Uncarried returns those of the totals that no region has carried, not even one whose links have been adopted.
func (c Clicks) Uncarried(ctx context.Context, totals []Total) (left []Total, err error) {
	carried := make([]bool, len(totals))
	err = c.session.queryEach(ctx, `SELECT carried FROM click_totals WHERE subject = $1 AND name = $2 AND carried`,
		listsOf(totals, func(t Total) args { return args{t.ID, t.Name} }), func(i int, r row) error { return r.Scan(&carried[i]) })
	for i, t := range totals {
		if !carried[i] {
			left = append(left, t)
		}
	}
	return left, err
}

func (c Clicks) addTotals(ctx context.Context, totals []Total, carried bool, rest string) error {
	return insertAll(ctx, c.session, `click_totals (subject, name, region, clicks, workspace_id, carried)`,
		`ON CONFLICT (subject, name, region) DO UPDATE SET clicks = click_totals.clicks + excluded.clicks`+rest,
		listsOf(totals, func(t Total) args { return args{t.ID, t.Name, c.region, t.Clicks, t.Workspace, carried} }), nil)
}

// Totals returns each subject's total over all regions.
func (c Clicks) Totals(ctx context.Context, subjects []Subject) ([]int64, error) {
	totals := make([]int64, len(subjects))
	err := c.session.queryEach(ctx, `SELECT clicks FROM click_totals WHERE subject = $1 AND name = $2`,
		listsOf(subjects, func(s Subject) args { return args{s.ID, s.Name} }), func(i int, r row) error {
			var clicks int64
			err := r.Scan(&clicks)
			totals[i] += clicks
			return err
		})
	return totals, err
}

// Ranking returns the highest totals of a workspace that come after the given
// one, in falling order of clicks and then of id.
func (c Clicks) Ranking(ctx context.Context, after Total, limit int) (totals []Total, err error) {
	table := "click_totals"
	if c.summed {
		table = "click_sums"
	}
	err = c.session.queryEach(ctx, `
		SELECT subject, name, clicks FROM `+table+` WHERE workspace_id = $1 AND (clicks, subject) < ($2, $3)
		ORDER BY clicks DESC, subject DESC LIMIT $4`,
		[]args{{after.Workspace, after.Clicks, after.ID, int64(limit)}}, func(_ int, r row) error {
			t := Total{Workspace: after.Workspace}
			err := r.Scan(&t.ID, &t.Name, &t.Clicks)
			totals = append(totals, t)
			return err
		})
	return totals, err
}

// EraseTotal deletes this region's part of a link's total.
func (c Clicks) EraseTotal(ctx context.Context, s Subject) error {
	_, err := exec(ctx, c.session, `DELETE FROM click_totals WHERE subject = $1 AND name = $2 AND region = $3`, s.ID, s.Name, c.region)
	return err
}
