// Package pace keeps other work from delaying redirects on a small machine. Go
// lets a busy goroutine run for 10 ms, and does not look at the network while
// all its threads are busy. A Pacer cuts steady work into much shorter slices,
// and Aside adds a thread beside a long job. Sleep is the pause between two
// passes of background work, on any machine.
package pace

import (
	"context"
	"time"
)

const (
	slice = 200 * time.Microsecond
	// The pause is longer than a slice, or two workers could take turns and
	// leave no gap. Yielding would not do: the scheduler resumes a goroutine
	// that has yielded before it polls the network.
	pause = 2 * slice
)

// Pacer belongs to one goroutine. A nil Pacer never pauses.
type Pacer struct {
	busy    func() bool
	resumed time.Time
}

// New returns a Pacer that pauses while busy reports that visitors are about.
// With several cores there is no need for one.
func New(busy func() bool) *Pacer {
	if Cores() > 1 {
		return nil
	}
	return &Pacer{busy: busy}
}

// Step pauses if the current slice is used up.
func (p *Pacer) Step() {
	if p == nil || time.Since(p.resumed) < slice {
		return
	}
	if p.busy() {
		time.Sleep(pause)
	}
	p.resumed = time.Now()
}

// Tick is Step for the i-th turn of a loop whose turns take nanoseconds.
func (p *Pacer) Tick(i int) {
	if i%256 == 255 {
		p.Step()
	}
}

// Sleep waits for d, and reports false as soon as ctx has ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

type key struct{}

// With returns a context that carries p to the store.
func With(ctx context.Context, p *Pacer) context.Context { return context.WithValue(ctx, key{}, p) }

// From returns the Pacer that ctx carries, or nil.
func From(ctx context.Context) *Pacer {
	p, _ := ctx.Value(key{}).(*Pacer)
	return p
}
