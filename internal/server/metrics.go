package server

import "github.com/prometheus/client_golang/prometheus"

func (n *node) gauge(name, help string, read func() float64) {
	n.metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// flag is a gauge that is 1 or 0.
func (n *node) flag(name, help string, read func() bool) {
	n.gauge(name, help, func() float64 {
		if read() {
			return 1
		}
		return 0
	})
}

func (n *node) counter(name, help string, read func() float64) {
	n.metrics.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, read))
}

// gauges reports a value for each of some things that come and go.
func (n *node) gauges(name, help, label string, read func(report func(thing string, value float64))) {
	desc := prometheus.NewDesc(name, help, []string{label}, nil)
	n.metrics.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		read(func(thing string, value float64) {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, thing)
		})
	}))
}
