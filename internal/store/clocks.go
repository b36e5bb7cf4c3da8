package store

import (
	"context"

	"hop/internal/link"
)

// A clock has a value for each region, which every region sees. Its row is
// locked until the commit, so a region's values follow its commits.
const (
	// domainsClock moves with each change to any domain.
	domainsClock = "domains"
	// rulingsClock orders rulings.
	rulingsClock = "rulings"
	// pulseClock shows how far a region's commits have been replicated.
	pulseClock = "pulse"
)

// tickClock returns the last of n new values. They come after any that the database
// has seen, except that a pulse goes by its own region, and no earlier than the time in milliseconds.
const tickClock = `
	INSERT INTO clocks (name, region, value)
	SELECT $1, $2, MAX(value) + $4 FROM (
		SELECT value FROM clocks WHERE name = $1 AND name <> '` + pulseClock + `' UNION ALL SELECT CAST($3 AS BIGINT)) AS seen WHERE TRUE
	ON CONFLICT (name, region) DO UPDATE SET value = CASE WHEN excluded.value > clocks.value + $4 THEN excluded.value ELSE clocks.value + $4 END
	RETURNING value`

func tick(ctx context.Context, c session, clock string, region int, n int64) (last int64, err error) {
	_, err = queryRow(ctx, c, tickClock, args{clock, int64(region), int64(link.Now()), n}, &last)
	return last, err
}

func readClock(ctx context.Context, c session, clock string) (values link.Progress, err error) {
	err = c.queryEach(ctx, `SELECT region, value FROM clocks WHERE name = $1`, []args{{clock}}, func(_ int, r row) error {
		var region int
		var value int64
		err := r.Scan(&region, &value)
		values[region] = value
		return err
	})
	return values, err
}
