package server

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	dto "github.com/prometheus/client_model/go"

	"hop/internal/manage"
)

// components reads the node's own metrics, so that people and alerts see the same.
func (n *node) components() []manage.Component {
	families, _ := n.metrics.Gather() // what cannot be gathered is left out
	all := n.settings.Components(families)
	for _, feed := range n.screen.Feeds() {
		status := feed.Status()
		detail := fmt.Sprintf("%s entries. %s", humanize.Comma(int64(status.Entries)), status.Error)
		all = append(all, manage.Component{Name: "Feed " + status.Name, Well: status.Error == "", Detail: detail})
	}
	return all
}

// Components judges the metrics of a node that has these settings.
func (s *Settings) Components(families []*dto.MetricFamily) (all []manage.Component) {
	read := map[string][]*dto.Metric{}
	for _, family := range families {
		read[family.GetName()] = family.GetMetric()
	}
	sum := func(name string) (total float64) {
		for _, m := range read[name] {
			total += m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
		return total
	}
	age := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(100 * time.Millisecond)
	}
	add := func(name string, well bool, format string, args ...any) {
		all = append(all, manage.Component{Name: name, Well: well, Detail: fmt.Sprintf(format, args...)})
	}
	asked := sum("hop_cache_requests_total")
	add("Redirects", true, "%s answered since the start, %.0f%% of them from memory. The cache holds %s.", humanize.Comma(int64(sum("hop_redirect_answers_total"))),
		100*max(1-sum("hop_lookups_total")/max(asked, 1), 0), humanize.IBytes(uint64(sum("hop_cache_bytes"))))
	lag, dropped := sum("hop_click_lag_seconds"), int64(sum("hop_clicks_dropped_total"))
	add("Clicks", lag < 30 && dropped == 0, "Statistics are %v behind. %s dropped since the start.", age(lag), humanize.Comma(dropped))
	queued := sum("hop_write_queue_length")
	add("Writes", queued < 2000, "%.0f waiting.", queued)
	if s.Database != "" {
		behind := sum("hop_feed_age_seconds")
		add("Other nodes' changes", behind < 1, "Last read %v ago.", age(behind))
	}
	if read["hop_valkey_up"] != nil {
		up := sum("hop_valkey_up") == 1
		add("Valkey", up, "%s", map[bool]string{true: "In use.", false: "It does not answer, and hop runs without it."}[up])
	}
	if s.BackupDir != "" {
		if last := sum("hop_backup_age_seconds"); math.IsInf(last, 1) {
			add("Backups", false, "There is none yet.")
		} else {
			add("Backups", age(last) < 2*time.Duration(s.BackupInterval), "The last began %v ago.", age(last).Round(time.Second))
		}
	}
	if certificates := read["hop_certificate_expiry_seconds"]; len(certificates) > 0 {
		first := slices.MinFunc(certificates, func(a, b *dto.Metric) int { return cmp.Compare(a.GetGauge().GetValue(), b.GetGauge().GetValue()) })
		if host, left := first.GetLabel()[0].GetValue(), age(first.GetGauge().GetValue()); left == 0 {
			add("Certificates", false, "%s has none that is valid.", host)
		} else {
			add("Certificates", left > 48*time.Hour, "That of %s ends first, %s.", host, humanize.Time(time.Now().Add(left)))
		}
	}
	for _, m := range read["hop_screening_lag_seconds"] {
		waited := m.GetGauge().GetValue()
		add("Screening: "+m.GetLabel()[0].GetValue(), waited < 60, "The next target has waited %v.", age(waited))
	}
	return all
}
