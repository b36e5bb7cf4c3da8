package manage

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"hop/internal/click"
	"hop/internal/store"
)

// byRegion calls write, for all regions at once, with the items that each one
// writes, and returns the results in the items' order. name returns "" for an item
// that gets a generated code. If some regions' parts fail, failed makes their results.
func byRegion[Item, Result any](s *Service, items []Item, name func(*Item) string,
	write func(*store.Store, []Item) ([]Result, error), failed func(error) Result,
) ([]Result, error) {
	if !s.Store.HasRegions() {
		return write(s.Store, items)
	}
	places := map[int][]int{}
	for i := range items {
		region := s.Store.Region()
		if name := name(&items[i]); name != "" {
			region = s.Store.Writer(name)
		}
		places[region] = append(places[region], i)
	}
	regions := slices.Collect(maps.Keys(places))
	results, fatal := make([]Result, len(items)), make([]error, len(regions))
	together(len(regions), func(r int) {
		indexes := places[regions[r]]
		part := make([]Item, len(indexes))
		for n, i := range indexes {
			part[n] = items[i]
		}
		var some []Result
		db, err := s.Store.In(regions[r])
		if err == nil {
			some, err = write(db, part)
		}
		if err != nil && (failed == nil || len(regions) == 1) {
			fatal[r] = err
			return
		}
		for n, i := range indexes {
			if err != nil {
				results[i] = failed(err)
			} else {
				results[i] = some[n]
			}
		}
	})
	return results, cmp.Or(fatal...)
}

// isAway reports whether a write has failed for want of another region.
func isAway(err error) bool { return errors.Is(err, store.ErrAway) }

// inEachLedger changes each region's clicks where they are kept.
func (s *Service) inEachLedger(change func(*click.Ledger) error) error {
	for region, keeper := range s.Store.Keepers() {
		db, err := s.Store.In(keeper)
		if err == nil {
			err = change(s.Clicks.In(db, region))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
