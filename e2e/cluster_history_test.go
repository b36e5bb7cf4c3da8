package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// history is all that a Load did and saw, and what was done to the cluster meanwhile.
type history struct {
	stories []*story
	calls   []call
	outages []outage
	// abandoned counts writes that no node would take.
	abandoned int
	// balanced means that it is not known which node answered.
	balanced bool
	// stall is the longest that the machine kept the test itself waiting. No
	// time can be measured more finely, so deadlines are that much longer.
	stall time.Duration
}

// story is the life of one link. Its revisions were written one after another.
type story struct {
	key, code string
	revisions []*revision
}

type revision struct {
	outcome             string
	begun, acknowledged time.Time
	door                int
}

type callKind string

const (
	cached   callKind = "visit to a cached link"
	existing callKind = "visit to a link"
	unknown  callKind = "visit to an unknown name"
	writing  callKind = "write"
)

type interval struct{ start, end time.Time }

// call is one request and its answer.
type call struct {
	interval
	kind  callKind
	story *story
	door  int
	path  string

	err                       error
	status                    int
	outcome, retryAfter, body string
}

// everyDoor marks an outage of the database, as opposed to that of one node.
const everyDoor = -1

type outage struct {
	door        int
	begun, over time.Time
	// total is the part in which the database was certainly away.
	total interval
}

// during returns an outage that overlaps an interval, or nil.
func (h *history) during(door int, i interval) *outage {
	for _, o := range h.outages {
		if o.door == door && i.start.Before(o.over) && i.end.After(o.begun) {
			return &o
		}
	}
	return nil
}

// served reports whether a node has given a proper answer to a call that began after since.
func (h *history) served(door int, kind callKind, since time.Time) bool {
	return slices.ContainsFunc(h.calls, func(c call) bool {
		return c.door == door && c.kind == kind && c.start.After(since) && c.err == nil && c.status < 500
	})
}

// violations lists the first few ways in which the history breaks a guarantee.
func (h *history) violations() (found []string) {
	if h.abandoned > 0 {
		found = append(found, fmt.Sprintf("G5: %d writes were never acknowledged", h.abandoned))
	}
	owners := map[string]string{}
	for _, s := range h.stories {
		if other, taken := owners[s.code]; taken {
			found = append(found, fmt.Sprintf("G2: %s was given to %s and to %s", s.code, other, s.key))
		}
		owners[s.code] = s.key
	}
	for _, c := range h.calls {
		if broken := h.judge(c); broken != "" && len(found) < 10 {
			found = append(found, fmt.Sprintf("%s: at %s a %s, %s on node %d, gave %q after %v (%v) %s",
				broken, c.start.Format("15:04:05.000"), c.kind, c.path, c.door, c.outcome, c.end.Sub(c.start), c.err, c.body))
		}
	}
	return found
}

// judge returns the rule that a call breaks, or "".
func (h *history) judge(c call) string {
	away := h.during(everyDoor, c.interval)
	switch {
	case c.err != nil && h.during(c.door, c.interval) != nil:
		return ""
	case c.err != nil:
		return "a live node answers"
	case c.kind == writing && away != nil && c.end.Sub(c.start) > 2*time.Second+h.stall:
		return "G5: writes fail within two seconds"
	case c.status == http.StatusServiceUnavailable:
		switch {
		case away == nil:
			return "G6: nothing fails while the database is there"
		case c.kind == cached:
			return "G5: cached links keep redirecting"
		case c.retryAfter == "":
			return "G5: a 503 has Retry-After"
		}
	case c.kind == writing || c.kind == unknown:
		switch {
		case away != nil && c.start.After(away.total.start) && c.end.Before(away.total.end):
			return "G5: without the database the answer is 503"
		case c.kind == unknown && c.status != http.StatusNotFound, c.kind == writing && c.status/100 != 2:
			return "a request gets its proper status"
		}
	case c.status == http.StatusNotFound:
		return "G1, G4: an acknowledged link is never unknown"
	default:
		return h.judgeRevision(c)
	}
	return ""
}

// judgeRevision looks for the answer among the revisions, from the newest that
// had begun back to the newest that was due.
func (h *history) judgeRevision(c call) string {
	for i, r := range slices.Backward(c.story.revisions) {
		if r.begun.Before(c.end) && r.outcome == c.outcome {
			return ""
		}
		if !r.acknowledged.IsZero() && c.start.After(h.due(r, c.door)) {
			return fmt.Sprintf("G4: revision %d (%s), acknowledged by node %d %v before, must show", i, r.outcome, r.door, c.start.Sub(r.acknowledged))
		}
	}
	return "a link leads only where it was told to"
}

// due is when a revision must show on a node.
func (h *history) due(r *revision, door int) time.Time {
	if door == r.door && !h.balanced {
		return r.acknowledged
	}
	due := r.acknowledged.Add(spread + h.stall)
	if o := h.during(everyDoor, interval{r.acknowledged, due}); o != nil {
		return o.over.Add(spread + h.stall)
	}
	return due
}

// clicks bounds the total that G7 allows. The bounds differ only if a node was killed.
func (h *history) clicks() (least, most int) {
	for _, c := range h.calls {
		switch {
		case c.kind == writing || c.kind == unknown:
		case c.err != nil:
			// The node may have counted it and died, but not if it was dead already.
			if o := h.during(c.door, c.interval); o == nil || c.start.Before(o.begun.Add(h.stall+100*time.Millisecond)) {
				most++
			}
		case c.status == http.StatusFound:
			most++
			if h.during(c.door, interval{c.start, c.end.Add(2*time.Second + h.stall)}) == nil {
				least++
			}
		}
	}
	return least, most
}

func (h *history) summary() string {
	var text strings.Builder
	for _, kind := range []callKind{cached, existing, unknown, writing} {
		var times []time.Duration
		failed := 0
		for _, c := range h.calls {
			if c.kind == kind {
				times = append(times, c.end.Sub(c.start).Round(100*time.Microsecond))
				if c.err != nil || c.status >= 500 {
					failed++
				}
			}
		}
		slices.Sort(times)
		fmt.Fprintf(&text, "\n%s: %d, %d failed, median %v, slowest %v", kind, len(times), failed, times[len(times)/2], times[len(times)-1])
	}
	return fmt.Sprintf("%d links; the machine stalled for up to %v%s", len(h.stories), h.stall.Round(time.Millisecond), &text)
}

func TestCheckerTellsGoodHistoriesFromBad(t *testing.T) {
	t.Parallel()
	at := time.UnixMilli
	s := &story{revisions: []*revision{{page, at(0), at(10), 0}, {gone, at(1000), at(1010), 0}}}
	h := history{outages: []outage{{everyDoor, at(5000), at(9000), interval{at(5100), at(8000)}}}}
	for _, c := range []struct {
		kind       callKind
		door       int
		start, end int64
		status     int
		want       string
	}{
		{existing, 1, 2000, 2001, 302, ""},
		{existing, 1, 2011, 2012, 302, "G4: revision 1"},
		{existing, 0, 1011, 1012, 302, "G4: revision 1"},
		{existing, 1, 1001, 1002, 410, ""},
		{existing, 1, 500, 501, 410, "a link leads"},
		{existing, 1, 6000, 6001, 404, "G1, G4"},
		{existing, 1, 6000, 6001, 503, ""},
		{existing, 1, 9001, 9002, 503, "G6"},
		{cached, 1, 6000, 6001, 503, "G5: cached"},
		{unknown, 1, 6000, 6001, 404, "G5: without"},
		{unknown, 1, 4000, 4001, 404, ""},
		{writing, 1, 5500, 7400, 503, ""},
		{writing, 1, 5500, 7600, 503, "G5: writes"},
		{writing, 1, 4000, 4001, 500, "a request"},
	} {
		outcome := Response{Status: c.status, Header: http.Header{"Location": {page}}}.outcome()
		got := h.judge(call{interval: interval{at(c.start), at(c.end)}, kind: c.kind, story: s, door: c.door, status: c.status, outcome: outcome, retryAfter: "2"})
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v is judged %q", c, got)
		}
	}
}
