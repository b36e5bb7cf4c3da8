package click

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
)

// Why clicks are dropped.
const (
	bufferFull = "buffer"
	spoolFull  = "spool"
	damaged    = "damaged"
)

// Metrics counts what becomes of clicks.
type Metrics struct {
	drops          *prometheus.CounterVec
	applied        prometheus.Counter
	journal        prometheus.Gauge
	dropLog, other rate.Sometimes
}

// NewMetrics registers the metrics of clicks.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	auto := promauto.With(registry)
	m := &Metrics{
		drops: auto.NewCounterVec(prometheus.CounterOpts{
			Name: "hop_clicks_dropped_total", Help: "Clicks that were lost, by reason.",
		}, []string{"reason"}),
		applied: auto.NewCounter(prometheus.CounterOpts{
			Name: "hop_clicks_applied_total", Help: "Clicks that this node has put into the database.",
		}),
		journal: auto.NewGauge(prometheus.GaugeOpts{
			Name: "hop_click_journal_clicks", Help: "Applied clicks that are not yet folded into their links' rows.",
		}),
		dropLog: rate.Sometimes{Interval: time.Minute}, other: rate.Sometimes{Interval: 30 * time.Second},
	}
	for _, reason := range []string{bufferFull, spoolFull, damaged} {
		m.drops.WithLabelValues(reason)
	}
	return m
}

func (m *Metrics) dropped(reason string, clicks int64, err error) {
	m.drops.WithLabelValues(reason).Add(float64(clicks))
	m.dropLog.Do(func() { slog.Error("clicks are being dropped", "error", err) })
}

func (m *Metrics) delayed(err error) {
	m.other.Do(func() { slog.Warn("clicks cannot be written now, and are kept for later", "error", err) })
}
