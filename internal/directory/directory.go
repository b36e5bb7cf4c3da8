// Package directory keeps every short domain in memory, for both lanes.
package directory

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"hop/internal/limit"
	"hop/internal/link"
)

// Source is the database.
type Source interface {
	// Domains returns all domains and their version, or none if that is the known one.
	Domains(ctx context.Context, known int64) (domains []*link.Domain, version int64, err error)
}

// Domains is the domains at one moment. It never changes.
type Domains struct {
	// All starts with the default domain.
	All     []*link.Domain
	byHost  map[string]*link.Domain
	byID    map[link.ID]*link.Domain
	version int64
}

// Default returns the domain that exists from the start.
func (d *Domains) Default() *link.Domain { return d.All[0] }

// Named returns the domain with a host in the form of Base.Host, or nil.
func (d *Domains) Named(host string) *link.Domain { return d.byHost[host] }

// WithID returns a domain, or nil.
func (d *Domains) WithID(id link.ID) *link.Domain { return d.byID[id] }

// Serving returns the domain for a request's Host, which is in lower case. An
// unknown host gets the default one. It does not allocate.
func (d *Domains) Serving(host []byte) *link.Domain {
	if len(d.All) > 1 {
		if colon := bytes.LastIndexByte(host, ':'); colon > bytes.LastIndexByte(host, ']') {
			host = host[:colon]
		}
		if domain := d.byHost[string(bytes.TrimSuffix(host, []byte(".")))]; domain != nil {
			return domain
		}
	}
	return d.Default()
}

// NameIn returns the domain and the name that a visit to t would ask for, if t is a short URL.
func (d *Domains) NameIn(t link.Target) (domain *link.Domain, name string, ok bool) {
	if domain = d.byHost[strings.TrimSuffix(t.Host, ".")]; domain != nil {
		name, ok = domain.NameIn(t)
	}
	return domain, name, ok
}

// Directory holds the latest Domains. It is safe for concurrent use.
type Directory struct {
	source Source
	base   link.Base
	latest atomic.Pointer[Domains]
	// reading is held for a refresh, so that an older one cannot land last.
	reading limit.Lock
}

// Open reads the domains. The default one gets the given base.
func Open(ctx context.Context, source Source, base link.Base) (*Directory, error) {
	d := &Directory{source: source, base: base, reading: limit.NewLock()}
	d.latest.Store(&Domains{version: -1})
	if err := d.Refresh(ctx); err != nil {
		return nil, err
	}
	for i, domain := range d.Latest().All {
		if fallback := domain.SendsTo(base); fallback != "" {
			return nil, fmt.Errorf("--base-url: a domain sends visitors to %.200s, which would be a short link and could send them round in a loop; "+
				"start with the earlier --base-url, and change that rootUrl or notFoundUrl first", fallback)
		}
		if i > 0 && domain.Host == base.Host && !domain.Removed {
			return nil, fmt.Errorf("--base-url: %s is a further short domain with links of its own, which the default domain's would hide; choose another host", base.Host)
		}
	}
	return d, nil
}

// Latest returns the domains as of the last refresh.
func (d *Directory) Latest() *Domains { return d.latest.Load() }

// Refresh makes Latest show every change that was committed before the call.
func (d *Directory) Refresh(ctx context.Context) error {
	if err := d.reading.Acquire(ctx); err != nil {
		return err
	}
	defer d.reading.Release()
	all, version, err := d.source.Domains(ctx, d.Latest().version)
	if err != nil || all == nil {
		return err
	}
	all[0].Base = d.base
	fresh := &Domains{All: all, byHost: map[string]*link.Domain{}, byID: map[link.ID]*link.Domain{}, version: version}
	for _, domain := range all {
		fresh.byHost[domain.Host], fresh.byID[domain.ID] = domain, domain
	}
	fresh.byHost[d.base.Host] = all[0]
	d.latest.Store(fresh)
	return nil
}
