package backup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"hop/internal/click"
	"hop/internal/datadir"
	"hop/internal/store"
	"hop/internal/visitor"
)

// Move copies the installation in a data folder into an empty PostgreSQL
// database, and retires the folder's SQLite files. At no time can both be served
// from. It returns no tables if it only had to finish an interrupted move.
func Move(ctx context.Context, dir datadir.Dir, url string, region int) ([]store.Copied, error) {
	if err := checkSource(dir, datadir.Moving); err != nil {
		return nil, err
	}
	unlock, err := dir.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// Another command may have had the folder until now.
	if err := dir.Usable(datadir.Moving); err != nil {
		return nil, err
	}
	if err := settle(ctx, dir, region); err != nil {
		return nil, err
	}
	_, resumed := dir.Get(datadir.Moving)
	copied, err := store.Move(ctx, string(dir), url, func() error { return dir.Set(datadir.Moving, time.Now().UTC().Format(time.RFC3339)) })
	switch _, decided := dir.Get(datadir.Moving); {
	case err == nil, resumed && errors.Is(err, store.ErrMoved):
	case errors.Is(err, store.ErrMoved):
		return nil, fmt.Errorf("%w; serve from it with --database, or create an empty one for the move", err)
	case decided:
		return nil, fmt.Errorf("the move did not finish; run it again with the same database: %w", err)
	default:
		return nil, fmt.Errorf("nothing was moved: %w", err)
	}
	if err := store.EraseSalts(ctx, string(dir)); err != nil {
		return nil, err
	}
	return copied, errors.Join(os.Rename(dir.Path(string(datadir.Moving)), dir.Path(string(datadir.Moved))), dir.Sync())
}

// settle migrates the databases, and applies the clicks that wait in the spool.
func settle(ctx context.Context, dir datadir.Dir, region int) error {
	db, err := store.OpenSQLite(ctx, string(dir))
	if err != nil {
		return err
	}
	defer db.Close()
	recorder, err := click.NewRecorder(dir.Path(spoolFolder), math.MaxInt64, visitor.Atlas{}, click.NewMetrics(prometheus.NewRegistry()))
	if err != nil {
		return err
	}
	recorder.Close()
	return click.NewWorker(&click.Ledger{Store: db, Region: region}, recorder).Drain(ctx)
}
