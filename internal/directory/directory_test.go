package directory

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"hop/internal/link"
)

// database has the default domain and one for each host. Its version is their number.
type database struct {
	mu    sync.Mutex // guards what follows
	hosts []string
	err   error
	// gate, if set, holds up the next answer after it has been read.
	gate chan struct{}
}

func (db *database) change(change func()) {
	db.mu.Lock()
	defer db.mu.Unlock()
	change()
}

func (db *database) add(host string) { db.change(func() { db.hosts = append(db.hosts, host) }) }

func (db *database) Domains(_ context.Context, known int64) (all []*link.Domain, version int64, err error) {
	var hosts []string
	var gate chan struct{}
	db.change(func() { hosts, err, gate, db.gate = db.hosts, db.err, db.gate, nil })
	if gate != nil {
		<-gate
	}
	if version = int64(len(hosts)); err != nil || version == known {
		return nil, version, err
	}
	for i, host := range append([]string{""}, hosts...) {
		all = append(all, &link.Domain{ID: link.ID(i + 1), Base: link.Base{Host: host}})
	}
	return all, version, nil
}

func open(t *testing.T, hosts ...string) (*Directory, *database) {
	t.Helper()
	db := &database{hosts: hosts}
	d, err := Open(t.Context(), db, link.Base{Host: "short.example"})
	if err != nil {
		t.Fatal(err)
	}
	return d, db
}

func wantServing(t *testing.T, d *Directory, host, want string) {
	t.Helper()
	if got := d.Latest().Serving([]byte(host)).Host; got != want {
		t.Errorf("%q is served by %s, want %s", host, got, want)
	}
}

func TestHostChoosesTheDomain(t *testing.T) {
	d, _ := open(t, "a.example", "[2001:db8::1]")
	for want, hosts := range map[string][]string{
		"a.example":     {"a.example", "a.example:8443", "a.example.", "a.example.:80", "a.example:"},
		"[2001:db8::1]": {"[2001:db8::1]", "[2001:db8::1]:8080"},
		"short.example": {"short.example", "", ":", ".", "]", "b.example", "www.a.example", "[2001:db8::2]"},
	} {
		for _, host := range hosts {
			wantServing(t, d, host, want)
		}
	}
}

func TestRefreshKeepsTheDomainsThroughAnOutage(t *testing.T) {
	d, db := open(t, "a.example")
	db.add("b.example")
	for _, c := range []struct {
		err  error
		want string
	}{{errors.New("away"), "short.example"}, {nil, "b.example"}} {
		db.err = c.err
		if err := d.Refresh(t.Context()); !errors.Is(err, c.err) {
			t.Errorf("Refresh returns %v, want %v", err, c.err)
		}
		wantServing(t, d, "a.example", "a.example")
		wantServing(t, d, "b.example", c.want)
	}
}

func TestSlowRefreshCannotUndoALaterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, db := open(t)
		gate, done := make(chan struct{}), make(chan error, 2)
		db.gate = gate
		for _, host := range []string{"a.example", "b.example"} {
			db.add(host)
			go func() { done <- d.Refresh(t.Context()) }()
			synctest.Wait()
		}
		hurried, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := d.Refresh(hurried); link.KindOf(err) != link.Unavailable {
			t.Errorf("a refresh that cannot wait returns %v, want an outage", err)
		}
		close(gate)
		if err := errors.Join(<-done, <-done); err != nil {
			t.Fatal(err)
		}
		wantServing(t, d, "b.example", "b.example")
	})
}
