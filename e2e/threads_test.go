package e2e

import (
	"fmt"
	"net/http"
	"runtime"
	"testing"
	"time"
)

const threadsMetric = "go_sched_gomaxprocs_threads"

// holdCreates begins creates that last until finish is called.
func holdCreates(t *testing.T, s *Server, n int) (finish func()) {
	t.Helper()
	const body = `{"url": "` + page + `"}`
	conns := make([]*Conn, n)
	for i := range conns {
		conns[i] = s.Dial(t)
		must(t, conns[i].Send(head(http.MethodPost, "/v1/links", "Authorization: Bearer "+s.Key, "Transfer-Encoding: chunked")+chunk(body)))
	}
	return func() {
		for _, c := range conns {
			c.Exchange(t, chunk("")).Want(t, http.StatusCreated)
		}
	}
}

func chunk(text string) string { return fmt.Sprintf("%x\r\n%s\r\n", len(text), text) }

func TestLongRequestsLeaveAThreadToVisitors(t *testing.T) {
	cores := runtime.NumCPU()
	if cores > 3 || cores != runtime.GOMAXPROCS(0) {
		t.Skip("this needs all of one to three cores")
	}
	t.Parallel()
	s := Start(t, Config{})
	code := s.Create(t, NewLink{URL: page}).Code
	finish := holdCreates(t, s, 6)
	time.Sleep(200 * time.Millisecond)
	equal(t, "the threads without visitors", s.Metric(t, threadsMetric), float64(cores))
	s.Visit(t, code).WantRedirect(t, page)
	awaitMetric(t, s, threadsMetric, 4)
	finish()
	awaitMetric(t, s, threadsMetric, float64(cores))
}

func TestLongRequestsKeepToTheOperatorsThreads(t *testing.T) {
	if runtime.NumCPU() == 1 {
		t.Skip("this needs a core to keep off")
	}
	t.Parallel()
	s := Start(t, Config{Env: Env{"GOMAXPROCS=1"}})
	s.Visit(t, s.Create(t, NewLink{URL: page}).Code).WantRedirect(t, page)
	defer holdCreates(t, s, 2)()
	time.Sleep(200 * time.Millisecond)
	equal(t, "the threads", s.Metric(t, threadsMetric), 1)
}
