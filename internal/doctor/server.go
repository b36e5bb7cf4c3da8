package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// spareFiles is about what a node has open besides its clients' connections.
const spareFiles = 100

// fixes are for the node's components, by the first word of their names.
var fixes = map[string]string{
	"Certificates": "Replace --tls-cert. Without one, check the domain's DNS and that port 80 or 443 reaches hop; the log has the authority's answer.",
	"Clicks":       "See that the database takes writes, and that the spool has room (--spool-size). hop_clicks_dropped_total has the reason for drops.",
	"Writes":       "See whether the database's disk is slow, or slow the bulk jobs with --key-rate-limit.",
	"Other":        "Restore this node's connection to PostgreSQL; until then it misses edits and takedowns.",
	"Screening:":   "See whether that service is up and takes its key; the server's log has its answer.",
}

var errKey = errors.New("it refuses the admin key")

func checkServer(ctx context.Context, e *exam) {
	files, known := openFiles()
	if url, err := e.dir.Address(); err != nil {
		waiting, _ := os.ReadDir(e.dir.Path("spool")) // checkFolder reports one that cannot be used
		e.warn("Start it with `hop serve`.", "No server is running on this folder. Batches of clicks that wait in its spool: %d.", len(waiting))
	} else if metrics, err := scrape(ctx, e, url); errors.Is(err, errKey) {
		e.warn("Run this with the server's HOP_ADMIN_KEY. If admin.key has changed, restart the server.", "The server answers at %s, but %v.", url, err)
	} else if err != nil {
		e.problem("Look in its log, and restart it.", "The server is running, but does not answer at %s: %v", url, err)
	} else {
		e.ok("It answers at %s.", url)
		checkMetrics(e, metrics)
		for _, m := range metrics["process_max_fds"].GetMetric() {
			files, known = m.GetGauge().GetValue(), true
		}
	}
	if need := e.MaxConnections + spareFiles; known && files < float64(need) {
		e.warn(fmt.Sprintf("Raise the limit to %d (LimitNOFILE in systemd, or ulimit -n), or lower --max-connections.", need),
			"The limit of %.0f open files is too low for --max-connections %d.", files, e.MaxConnections)
	}
}

func checkMetrics(e *exam, metrics map[string]*dto.MetricFamily) {
	for _, c := range e.Components(slices.Collect(maps.Values(metrics))) {
		switch kind, _, _ := strings.Cut(c.Name, " "); {
		case kind == "Backups": // checkBackups reads the folder itself
		case c.Well:
			e.ok("%s: %s", c.Name, c.Detail)
		default:
			e.warn(cmp.Or(fixes[kind], "Look in the server's log for the cause."), "%s: %s", c.Name, c.Detail)
		}
	}
	const fix = "`hop feeds` shows why. The last good list stays in use."
	for _, m := range metrics["hop_blocklist_feed_age_seconds"].GetMetric() {
		switch name, age := m.GetLabel()[0].GetValue(), m.GetGauge().GetValue(); {
		case math.IsInf(age, 1):
			e.warn("`hop feeds` shows why.", "Feed %s has never been read.", name)
		case age > 2*time.Duration(e.FeedInterval).Seconds():
			e.warn(fix, "Feed %s was last read %v ago.", name, seconds(age))
		default:
			e.ok("Feed %s was read %v ago.", name, seconds(age))
		}
	}
}

// scrape uses no proxy and follows no redirect, so that the key reaches only the folder's own server.
func scrape(ctx context.Context, e *exam, url string) (map[string]*dto.MetricFamily, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	if e.AdminKey != "" {
		request.Header.Set("Authorization", "Bearer "+e.AdminKey)
	} else if key, err := e.dir.AdminKey(); err == nil {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		parser := expfmt.NewTextParser(model.UTF8Validation)
		return parser.TextToMetricFamilies(response.Body)
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return nil, errKey
	}
	return nil, fmt.Errorf("/metrics has the status %s", response.Status)
}
