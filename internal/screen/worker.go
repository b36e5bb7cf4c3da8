package screen

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hop/internal/link"
	"hop/internal/pace"
	"hop/internal/store"
)

const (
	// A worker has up to requests under way, each about up to store.TaskSize targets.
	requests     = 4
	judgeTimeout = 10 * time.Second
	// lease is how long a worker has for what it has taken from the queue.
	lease     = 30 * time.Second
	queuePoll = 250 * time.Millisecond
	// maxPause is the longest wait for a service that is down, and maxDelay for
	// another try at a target.
	maxPause = 30 * time.Second
	maxDelay = time.Hour
)

// canary is asked about to tell a service that is down from one that fails on
// some target. It is new each time, so that no cache can answer for the service.
func canary() string { return "https://example.com/?probe=" + rand.Text() }

// Opinion is what a Judge says of a target.
type Opinion struct {
	Verdict link.Verdict
	Reason  string
}

// Judge is a service that screens targets.
type Judge interface {
	Source() link.Source
	// Judge returns an opinion on each target, or an error.
	Judge(ctx context.Context, targets []string) ([]Opinion, error)
}

// Worker takes one Judge's queue to it. Any number of nodes may run one.
type Worker struct {
	store  *store.Store
	screen *Screen
	judge  Judge

	judged, failures prometheus.Counter
	lag              prometheus.Gauge
}

// NewWorker returns a Worker that has not started.
func NewWorker(db *store.Store, screen *Screen, judge Judge, metrics prometheus.Registerer) *Worker {
	auto := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"service": string(judge.Source())}, metrics))
	return &Worker{
		store: db, screen: screen, judge: judge,
		judged:   auto.NewCounter(prometheus.CounterOpts{Name: "hop_screened_targets_total", Help: "Targets that a service has judged."}),
		failures: auto.NewCounter(prometheus.CounterOpts{Name: "hop_screening_failures_total", Help: "Requests that a service has failed."}),
		lag:      auto.NewGauge(prometheus.GaugeOpts{Name: "hop_screening_lag_seconds", Help: "How long the next target has been due."}),
	}
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	for pause, backoff := time.Duration(0), queuePoll; pace.Sleep(ctx, pause); {
		switch worked, err := w.pass(ctx); {
		case err != nil && ctx.Err() == nil:
			backoff = min(2*backoff, maxPause)
			pause = backoff
			slog.Warn("screening failed, and will be tried again", "service", w.judge.Source(), "error", err)
		case worked:
			pause, backoff = 0, queuePoll
		default:
			pause = queuePoll
		}
	}
}

// pass screens what is due first, and reports whether there was any.
func (w *Worker) pass(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, lease-5*time.Second)
	defer cancel()
	now := link.Now()
	taken, err := w.store.TakeTasks(ctx, store.Queue(w.judge.Source()), now, now.Add(lease), requests*store.TaskSize)
	if len(taken) == 0 {
		w.lag.Set(0)
		return false, err
	}
	w.lag.Set(time.Since(taken[0].Due.UTC()).Seconds())
	var targets []string
	for _, s := range taken {
		targets = append(targets, s.Items...)
	}
	slices.Sort(targets)
	targets = slices.Compact(targets)
	found := outcome{opinions: map[string]Opinion{}}
	var asking sync.WaitGroup
	for some := range slices.Chunk(targets, store.TaskSize) {
		asking.Go(func() { w.ask(ctx, some, &found, false) })
	}
	asking.Wait()
	if left := len(targets) - len(found.opinions); left > 0 && found.outage == nil {
		slog.Warn("a service that is up failed on some targets, which will be tried again", "service", w.judge.Source(), "targets", left)
	}

	// A node that is stopping still gives back what it has taken.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 4*time.Second)
	defer cancel()
	for i := range taken {
		s := &taken[i]
		s.Items = slices.DeleteFunc(s.Items, func(target string) bool { return found.opinions[target].Verdict != "" })
		// In an outage the whole worker waits, and the targets keep their place.
		if found.outage == nil {
			s.Attempts++
			s.Due = link.Now().Add(min(time.Second<<min(s.Attempts, 20), maxDelay))
		}
	}
	if err := w.rule(ctx, found.opinions); err != nil {
		return true, err
	}
	if err := w.store.ReturnTasks(ctx, taken); err != nil {
		return true, err
	}
	return true, found.outage
}

// outcome is what the requests of one pass have brought.
type outcome struct {
	mu       sync.Mutex
	opinions map[string]Opinion
	outage   error
}

// ask halves a request that fails while the service is up, so that one target
// that it cannot take does not shield the others.
func (w *Worker) ask(ctx context.Context, targets []string, found *outcome, up bool) {
	opinions, err := w.try(ctx, targets)
	var outage error
	if err != nil && !up {
		_, outage = w.try(ctx, []string{canary()})
	}
	found.mu.Lock()
	for i, opinion := range opinions {
		found.opinions[targets[i]] = opinion
	}
	if outage != nil {
		found.outage = err
	}
	found.mu.Unlock()
	if half := len(targets) / 2; err != nil && outage == nil && half > 0 && ctx.Err() == nil {
		var halves sync.WaitGroup
		halves.Go(func() { w.ask(ctx, targets[:half], found, true) })
		w.ask(ctx, targets[half:], found, true)
		halves.Wait()
	}
}

func (w *Worker) try(ctx context.Context, targets []string) ([]Opinion, error) {
	ctx, cancel := context.WithTimeout(ctx, judgeTimeout)
	defer cancel()
	opinions, err := w.judge.Judge(ctx, targets)
	if err != nil {
		w.failures.Inc()
	}
	return opinions, err
}

// rule stores the opinions that differ from the service's earlier ones.
func (w *Worker) rule(ctx context.Context, opinions map[string]Opinion) error {
	if err := w.screen.Refresh(ctx); err != nil {
		return err
	}
	var rulings []link.Ruling
	for target, o := range opinions {
		if o.Verdict == link.Allow {
			o = Opinion{}
		}
		if o.Verdict != w.screen.opinion(w.judge.Source(), target) {
			rulings = append(rulings, link.Ruling{Source: w.judge.Source(), Subject: target, Verdict: o.Verdict, Reason: o.Reason, At: link.Now()})
		}
	}
	w.judged.Add(float64(len(opinions)))
	if len(rulings) == 0 {
		return nil
	}
	if err := w.store.Rule(ctx, rulings...); err != nil {
		return err
	}
	return w.screen.Refresh(ctx)
}
