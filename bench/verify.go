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
	answers, clicks, journal int
}

func (s *server) tally(ctx context.Context, status int) (t tally, err error) {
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
	t.answers = read(fmt.Sprintf(`hop_(?:redirect_answers_total\{status="%d"|api_answers_total\{code="%[1]d",method="post")\}`, status))
	t.journal = read("hop_click_journal_clicks")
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
// it was a redirect, became exactly one click. It returns how long it took for
// all clicks to show in statistics, and to be folded into their links' rows.
func (s *server) verify(ctx context.Context, status int, before tally, received int) (shown, folded time.Duration, err error) {
	var answers, clicks int
	for start := time.Now(); time.Since(start) < 10*time.Minute; {
		time.Sleep(200 * time.Millisecond)
		now, err := s.tally(ctx, status)
		if err != nil {
			return 0, 0, err
		}
		// wrk does not wait for the last answer on each connection.
		answers, clicks = now.answers-before.answers, now.clicks-before.clicks
		if answers < received || answers > received+connections {
			return 0, 0, fmt.Errorf("wrk got %d answers, but hop sent %d with status %d", received, answers, status)
		}
		if status != http.StatusFound {
			return 0, 0, nil
		}
		if clicks > answers || (clicks < answers && time.Since(start) > 2*time.Minute) {
			break
		}
		if shown > 0 && now.journal == 0 {
			return shown, time.Since(start), nil
		}
		if shown == 0 && clicks == answers {
			shown = time.Since(start)
		}
	}
	return 0, 0, fmt.Errorf("%d redirects became %d clicks", answers, clicks)
}
