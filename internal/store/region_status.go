package store

import (
	"context"
	"errors"
	"time"

	"hop/internal/link"
)

// RegionStatus is how a region stands, as seen from one of them.
type RegionStatus struct {
	Region
	// Here is set for the region that was asked, which has nothing of what follows.
	Here    bool `json:"here"`
	Answers bool `json:"answers"`
	// LagSeconds is how long its writes take to show here, or else the age of the last that has.
	LagSeconds float64 `json:"lagSeconds"`
	// Receiving and Sending say whether replication from it, and to it, is running.
	Receiving bool `json:"receiving"`
	Sending   bool `json:"sending"`
	// UnsentBytes is the write-ahead log that is kept here for it.
	UnsentBytes int64 `json:"unsentBytes"`
	// Conflicts counts the changes from it that met a row that was there already. There should be none.
	Conflicts int64 `json:"conflicts"`
}

// pulseWait is how long a status waits for a pulse.
const pulseWait = 2 * time.Second

// Regions returns none for an installation with one database.
func Regions(ctx context.Context, url string) ([]RegionStatus, error) {
	f, err := openFleet(ctx, url)
	defer f.close()
	if err != nil {
		return nil, err
	}
	statuses := make([]RegionStatus, len(f.regions))
	for i, r := range f.regions {
		here := r.Number == f.entry.Number
		if statuses[i] = (RegionStatus{Region: r, Here: here, Answers: here}); !here && r.State != Retired {
			f.entry.try(func() error { return f.observe(&statuses[i]) })
		}
	}
	return statuses, f.err
}

func (f *fleet) observe(status *RegionStatus) error {
	var arrived bool
	if peer, err := f.connect(status.Region); err == nil {
		// A query that is cut short would take its connection with it.
		ctx, cancel := context.WithTimeout(f.ctx, pulseWait)
		defer cancel()
		here, err := f.connect(f.entry.Region)
		start := time.Now()
		arrived = err == nil && status.State == Active && awaitPulse(ctx, peer, status.Number, here) == nil
		status.Answers, status.LagSeconds = true, time.Since(start).Seconds()
	}
	seen, err := pulses(f.ctx, f.entry)
	if !arrived && seen[status.Number] > 0 {
		status.LagSeconds = time.Since(link.Time(seen[status.Number]).UTC()).Seconds()
	}
	_, inErr := queryRow(f.ctx, f.entry, `
		SELECT EXISTS (SELECT FROM pg_stat_subscription WHERE subid = s.oid AND received_lsn IS NOT NULL),
			confl_insert_exists + confl_update_exists + confl_multiple_unique_conflicts
		FROM `+subscription+` JOIN pg_stat_subscription_stats ON subid = s.oid`,
		args{channel(f.installation, status.Number, f.entry.Number)}, &status.Receiving, &status.Conflicts)
	_, outErr := queryRow(f.ctx, f.entry, `SELECT active, coalesce(pg_current_wal_lsn() - confirmed_flush_lsn, 0)::bigint FROM `+slot,
		args{channel(f.installation, f.entry.Number, status.Number)}, &status.Sending, &status.UnsentBytes)
	return errors.Join(err, inErr, outErr)
}
