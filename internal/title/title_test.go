package title

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"code.dny.dev/ssrf"
)

func loopbackFetcher() *Fetcher {
	return NewFetcher([]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")})
}

// fetchFrom fetches from a new server on loopback.
func fetchFrom(t *testing.T, f *Fetcher, handler http.HandlerFunc) (string, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	return f.Fetch(t.Context(), server.URL)
}

func TestTitleIsReadAsABrowserWould(t *testing.T) {
	t.Parallel()
	const plain, utf8 = "text/html", "text/html; charset=utf-8"
	for _, c := range []struct{ contentType, page, want string }{
		{plain, "<TITLE lang=en>\n Fish &amp;\tchips &#x1F41F; &lt;b&gt; <i>x</i> </TITLE><title>Second</title>", "Fish & chips 🐟 <b> <i>x</i>"},
		{plain, "<title>Größe</title>", "Größe"},
		{"text/html; charset=ISO-8859-1", "<meta charset=utf-8><title>Gr\xf6\xdfe</title>", "Größe"},
		{plain, "<meta charset=shift_jis><title>\x92\x83</title>", "茶"},
		{plain, `<meta http-equiv=Content-Type content="text/html; charset=windows-1251"><title>` + "\xd7\xe0\xe9</title>", "Чай"},
		{plain, "\xff\xfe" + strings.Join(strings.Split("<title>Tea</title>", ""), "\x00") + "\x00", "Tea"},
		{utf8, "<title>a\x00b\xffc&#0;</title>", "a\ufffdb\ufffdc\ufffd"},
		{"application/xhtml+xml", "<!-- <title>No</title> --><script>'<title>No</title>'</script><title>Yes</title>", "Yes"},
		{utf8, "<title>" + strings.Repeat("é", 2000) + "</title>", strings.Repeat("é", 1024)},
		{plain, "<body><svg><title>A drawing</title></svg>", ""},
		{plain, "<title></title>Text", ""},
		{plain, "<title>Cut of", ""},
		{plain, "", ""},
		{"application/pdf", "<title>No</title>", ""},
		{plain, strings.Repeat(" ", maxPage-len("<title>In</title>")) + "<title>In</title>", "In"},
		{plain, strings.Repeat(" ", maxPage-len("<title>Ou")) + "<title>Out</title>", ""},
	} {
		got, err := fetchFrom(t, loopbackFetcher(), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			_, _ = io.WriteString(w, c.page)
		})
		if got != c.want {
			t.Errorf("%.80q as %s has the title %.80q (%v), want %.80q", c.page, c.contentType, got, err, c.want)
		}
	}
}

func TestSizeCapCountsUnpackedBytes(t *testing.T) {
	t.Parallel()
	for padding, want := range map[int]string{maxPage / 2: "Packed", 8 * maxPage: ""} {
		got, err := fetchFrom(t, loopbackFetcher(), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			defer packed.Close()
			_, _ = io.WriteString(packed, strings.Repeat(" ", padding)+"<title>Packed</title>")
		})
		if got != want || err != nil {
			t.Errorf("after %d bytes the title is %q (%v), want %q", padding, got, err, want)
		}
	}
}

func TestDeadlineEndsASilentOrUnfinishedAnswer(t *testing.T) {
	t.Parallel()
	f := loopbackFetcher()
	f.client.Timeout /= 50
	for _, start := range []string{"", "<html>"} {
		_, err := fetchFrom(t, f, func(w http.ResponseWriter, r *http.Request) {
			if start != "" {
				_, _ = io.WriteString(w, start)
				_ = http.NewResponseController(w).Flush()
			}
			select {
			case <-r.Context().Done():
			case <-time.After(30 * time.Second):
			}
		})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after %q the error is %v", start, err)
		}
	}
}

func TestErrorPageAndEndlessRedirectsGiveNoTitle(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]int64{http.StatusNotFound: 1, http.StatusFound: 1 + maxRedirects} {
		var requests atomic.Int64
		got, err := fetchFrom(t, loopbackFetcher(), func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Location", "/")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "<title>No</title>")
		})
		if got != "" || err == nil || requests.Load() != want {
			t.Errorf("status %d gives %q, %v after %d requests", status, got, err, requests.Load())
		}
	}
}

func TestLoopbackIsRefusedByDefault(t *testing.T) {
	t.Parallel()
	_, err := fetchFrom(t, NewFetcher(nil), func(http.ResponseWriter, *http.Request) { t.Error("the server gets a request") })
	if !errors.Is(err, ssrf.ErrProhibitedIP) {
		t.Errorf("the error is %v", err)
	}
}
