package screen

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"hop/internal/link"
)

func TestOutageIsNotHiddenByTheCache(t *testing.T) {
	t.Parallel()
	service := &hashSearch{cacheSeconds: 300}
	w := NewWorker(nil, nil, clientOf(t, service), prometheus.NewRegistry())
	if _, err := w.try(t.Context(), []string{canary()}); err != nil {
		t.Fatal(err)
	}
	service.down.Store(true)
	var targets []string
	for i := range 100 {
		targets = append(targets, fmt.Sprintf("https://site%d.example/", i))
	}
	found := outcome{opinions: map[string]Opinion{}}
	w.ask(t.Context(), targets, &found, false)
	if sent := service.requests.Load() - 1; found.outage == nil || sent != 2 {
		t.Errorf("%d requests were sent in the outage, which was taken as %v", sent, found.outage)
	}
}

func TestClassifierAnswers(t *testing.T) {
	t.Parallel()
	const a, b = `{"url": "https://a.example/", "verdict": "allow", "score": 0.1}`, `{"url": "https://b.example/", "verdict": `
	long := strings.Repeat("é", maxReason)
	for answer, want := range map[string]Opinion{
		`{"results": [` + b + `"warn"}, ` + a + `], "model": 2}`:                      {Verdict: link.Warn},
		`{"results": [` + a + `, ` + b + `"block", "reason": "` + long + `cut"}]}`:    {link.Block, long},
		`{"results": [` + a + `, ` + b + `"block", "reason": "a\u0000b"}]}`:           {link.Block, "ab"},
		`{"results": [` + a + `, ` + b + `"guilty"}]}`:                                {},
		`{"results": [` + a + `, ` + b + `true}]}`:                                    {},
		`{"results": [` + a + `]}`:                                                    {},
		`{"results": [` + a:                                                           {},
		`{"results": [` + a + `, ` + b + `"warn"}]}` + strings.Repeat(" ", maxAnswer): {},
		`null`: {},
		``:     {},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(answer)) }))
		got, err := Classifier{URL: server.URL}.Judge(t.Context(), []string{"https://a.example/", "https://b.example/"})
		server.Close()
		if (err != nil) != (want == Opinion{}) || (err == nil && (got[0].Verdict != link.Allow || got[1] != want)) {
			t.Errorf("%.300s gives %+v, %v, want %+v", answer, got, err, want)
		}
	}
}
