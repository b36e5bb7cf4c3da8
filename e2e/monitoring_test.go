package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hop/internal/testbed"
)

const monitoring = "../deploy/monitoring/"

// query is an expression, and the legend or summary that shows its labels.
type query struct{ Expr, LegendFormat string }

func dashboardQueries(t *testing.T) (queries []query) {
	t.Helper()
	text, err := os.ReadFile(monitoring + "dashboard.json")
	must(t, err)
	for _, panel := range decode[struct{ Panels []struct{ Targets []query } }](t, string(text)).Panels {
		queries = append(queries, panel.Targets...)
	}
	return queries
}

// ruleTexts returns each rule whole, with its annotations.
func ruleTexts(t *testing.T) []string {
	t.Helper()
	text, err := os.ReadFile(monitoring + "alerts.yml")
	must(t, err)
	return regexp.MustCompile(`- (alert|record): `).Split(string(text), -1)[1:]
}

var (
	selector = regexp.MustCompile(`\b((?:hop|go|process)_\w+)(?:\{([^}]*)\})?`)
	matcher  = regexp.MustCompile(`(\w+)(?:=~|!~|!=|=)"([^"]*)"`)
	// labelUse finds the labels in a grouping, an annotation or a legend.
	labelUse = regexp.MustCompile(`\b(?:by|without|on|ignoring) \(([^)]*)\)|\$labels\.(\w+)|\{\{(\w+)\}\}`)
	// addedLabels come from Prometheus and the recording rules, and not from a node.
	addedLabels = []string{"job", "instance", "budget"}
)

// exposed has each metric's name, and also "name label" and "name label value".
type exposed map[string]bool

func (e exposed) scrape(t *testing.T, s *Server) {
	t.Helper()
	for _, series := range selector.FindAllStringSubmatch(s.API(t, http.MethodGet, "/metrics", "").Want(t, http.StatusOK).Body, -1) {
		e[series[1]] = true
		for _, label := range matcher.FindAllStringSubmatch(series[2], -1) {
			e[series[1]+" "+label[1]] = true
			e[series[1]+" "+label[1]+" "+label[2]] = true
		}
	}
}

// lacks returns the metrics, labels and values that a rule or a query names in vain.
func (e exposed) lacks(text string) (missing []string) {
	var names []string
	for _, series := range selector.FindAllStringSubmatch(text, -1) {
		names = append(names, series[1])
		missing = append(missing, series[1])
		for _, label := range matcher.FindAllStringSubmatch(series[2], -1) {
			for value := range strings.SplitSeq(label[2], "|") {
				if !slices.Contains(addedLabels, label[1]) {
					missing = append(missing, series[1]+" "+label[1]+" "+value)
				}
			}
		}
	}
	for _, use := range labelUse.FindAllStringSubmatch(text, -1) {
		for label := range strings.SplitSeq(use[1]+use[2]+use[3], ", ") {
			if !slices.Contains(addedLabels, label) && !slices.ContainsFunc(names, func(name string) bool { return e[name+" "+label] }) {
				missing = append(missing, "the label "+label)
			}
		}
	}
	return slices.DeleteFunc(missing, func(name string) bool { return e[name] })
}

// The nodes have had no failure, so this also shows that the series which count failures start at zero.
func TestMonitoringNamesOnlyWhatNodesExpose(t *testing.T) {
	drill(t)
	region := newRegion(t, 0).start(t, "--valkey", testbed.NewValkey(t).URL())
	region.Extend(t, 1)
	own, err := testbed.SelfSigned()
	must(t, err)
	nodes := exposed{}
	nodes.scrape(t, Start(t, Config{Flags: append(ownCertificate(t, string(own)), "--backup-dir", t.TempDir())}))
	poll(t, "the other region's pulse arrives", func() bool {
		nodes.scrape(t, region.Server)
		return nodes["hop_replication_lag_seconds"]
	})

	texts := ruleTexts(t)
	for _, q := range dashboardQueries(t) {
		texts = append(texts, q.Expr+" "+q.LegendFormat)
	}
	for _, text := range texts {
		if missing := nodes.lacks(text); len(missing) > 0 {
			t.Errorf("no node has %q, for %s", missing, text)
		}
	}
	for _, wrong := range []string{
		`hop_click_lag`, `hop_api_answers_total{status="503"}`, `hop_api_answers_total{method=~"post|PUT"}`,
		`sum by (job, code) (hop_redirect_answers_total)`, `hop_valkey_up {{ $labels.region }}`, `hop_valkey_up {{region}}`,
	} {
		equal(t, "faults found in "+wrong, len(nodes.lacks(wrong)), 1)
	}
}

func TestMonitoringRulesPassPromtool(t *testing.T) {
	t.Parallel()
	promtool := testbed.Program(t, "prometheus", "promtool")
	// As rules, in JSON that passes for YAML, the dashboard's queries are parsed too.
	var rules []map[string]string
	for _, q := range dashboardQueries(t) {
		rules = append(rules, map[string]string{"record": "panel", "expr": strings.ReplaceAll(q.Expr, "$__rate_interval", "5m")})
	}
	panels := writeFeed(t, "panels.yml", `{"groups": [{"name": "panels", "rules": `+encode(rules)+`}]}`)
	for _, args := range [][]string{
		{"check", "rules", monitoring + "alerts.yml", panels},
		{"test", "rules", monitoring + "alerts_test.yml"},
	} {
		if output, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args[0], err, output)
		}
	}
}

func TestMonitoringCountsWritesThroughTheConsole(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.FirstAdmin(t)
	equal(t, "forms that were taken", s.Metric(t, `hop_api_answers_total{code="303",method="post"}`), 1)
}
