package store

import (
	"context"
	"errors"
	"fmt"
)

// Readdress tells every region that the databases that url and peerURLs lead to are now
// reached by those URLs. It returns their regions.
func Readdress(ctx context.Context, url string, peerURLs []string) (numbers []int, err error) {
	f, err := openActiveFleet(ctx, url)
	defer f.close()
	if err == nil {
		err = f.refuseCopy()
	}
	if err != nil {
		return nil, err
	}
	numbers = []int{f.entry.Number}
	changed := []*site{f.entry}
	for _, url := range peerURLs {
		s, err := f.adopt(url, numbers)
		if err != nil {
			return nil, fmt.Errorf("--peer: %w", err)
		}
		changed, numbers = append(changed, s), append(numbers, s.Number)
	}
	all, err := f.others(numbers...)
	if err != nil {
		return nil, err
	}
	all = append(all, changed...)
	leader := f.entry
	for _, s := range all {
		for _, from := range changed {
			if name := channel(f.installation, from.Number, s.Number); from != s {
				s.do(`ALTER SUBSCRIPTION %s CONNECTION %s`, name, connectionOf(from.Region))
				s.endWorkers(name)
				// After a failover the old primary may still hold it.
				s.freeSlot(channel(f.installation, s.Number, from.Number))
			}
		}
		if f.regions.numbered(s.Number).First {
			leader = s
		}
	}
	for _, s := range changed {
		leader.exec(`UPDATE regions SET url = $2 WHERE region = $1`, s.Number, s.url)
	}
	f.spread(leader, all)
	return numbers, f.err
}

// adopt connects to an active region that is not among some, by another URL than the stored one.
func (f *fleet) adopt(url string, named []int) (*site, error) {
	other, err := openFleet(f.ctx, url)
	if f.sites = append(f.sites, other.sites...); err != nil {
		return nil, err
	}
	if other.installation != f.installation || f.active(named...).numbered(other.entry.Number).State == "" {
		return nil, errors.New("this is not the database of a further active region of the installation")
	}
	err, other.entry.err = other.refuseCopy(), &f.err
	return other.entry, err
}
