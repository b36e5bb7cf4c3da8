package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// tally is what hop says it has done so far.
type tally struct {
	// answers is those with the expected status, and clicks those that statistics show.
	answers, clicks, journal, lookups, created int
}

func (s *server) tally(ctx context.Context, w workload) (t tally, err error) {
	_, metrics, err := s.get(ctx, "/metrics")
	if err != nil {
		return t, err
	}
	read := func(series string) int {
		match := regexp.MustCompile(`(?m)^` + series + ` (\S+)$`).FindSubmatch(metrics)
		if match == nil {
			return 0
		}
		n, _ := strconv.ParseFloat(string(match[1]), 64)
		return int(n)
	}
	t.answers = read(fmt.Sprintf(`hop_(?:redirect_answers_total\{status="%d"|api_answers_total\{code="%[1]d",method="post")\}`, w.status))
	t.created = read("hop_links_created_total")
	t.journal, t.lookups = read("hop_click_journal_clicks"), read("hop_database_lookups_total")
	_, body, err := s.get(ctx, "/v1/stats")
	if err != nil {
		return t, err
	}
	var stats struct{ Clicks int }
	err = json.Unmarshal(body, &stats)
	t.clicks = stats.Clicks
	return t, err
}

// verify checks that every answer that wrk got had the expected status and, if
// it was a redirect, became exactly one click. Its note says how long it took for
// all clicks to show in statistics, and to be folded into their links' rows.
func (s *server) verify(ctx context.Context, w workload, before tally, received int) (note string, err error) {
	var shown time.Duration
	var answers, clicks, settled int
	for start := time.Now(); time.Since(start) < 10*time.Minute; {
		time.Sleep(200 * time.Millisecond)
		now, err := s.tally(ctx, w)
		if err != nil {
			return "", err
		}
		// wrk does not wait for the last answer on each connection.
		answers, clicks = now.answers-before.answers, now.clicks-before.clicks
		if answers < received || answers > received+w.connections() {
			return "", fmt.Errorf("wrk got %d answers, but hop sent %d with status %d", received, answers, w.status)
		}
		switch w.status {
		case http.StatusNotFound:
			return fmt.Sprintf("%.2f%% reached the database", 100*float64(now.lookups-before.lookups)/float64(answers)), nil
		case http.StatusCreated, http.StatusOK:
			// The requests that wrk has left behind must not run into the peer's round.
			if created := now.created - before.created; created != answers*max(w.batch, 1) || answers != settled {
				settled = answers
				continue
			}
			return "", nil
		}
		if clicks > answers || (clicks < answers && time.Since(start) > 2*time.Minute) {
			break
		}
		if shown > 0 && now.journal == 0 {
			return fmt.Sprintf("clicks shown after %.1f s, folded after %.0f s", shown.Seconds(), time.Since(start).Seconds()), nil
		}
		if shown == 0 && clicks == answers {
			shown = time.Since(start)
		}
	}
	return "", fmt.Errorf("%d answers became %d clicks, or another number of links", answers, clicks)
}
