package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestHeaderLimit(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Alias: "abc"})
	large := head(http.MethodGet, "/abc", "Referer: "+targetOfLength(9<<10), "Cookie: a="+strings.Repeat("x", 12<<10))
	s.Raw(t, large).WantRedirect(t, page)
	tooLarge := head(http.MethodGet, "/abc", "Cookie: a="+strings.Repeat("x", 33<<10))
	s.Raw(t, tooLarge).WantProblem(t, http.StatusRequestHeaderFieldsTooLarge, "too-large")
}

func TestBodyLimit(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	padded := func(n int) string { return strings.Repeat(" ", n) + encode(NewLink{URL: page}) }
	for _, request := range []func(body string) string{
		func(body string) string {
			return head(http.MethodPost, "/v1/links", s.authorization(), contentLength(body)) + body
		},
		func(body string) string {
			return head(http.MethodPost, "/v1/links", s.authorization(), "Transfer-Encoding: chunked") +
				fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(body), body)
		},
	} {
		s.Raw(t, request(padded(250<<10))).Want(t, http.StatusCreated)
		s.Raw(t, request(padded(257<<10))).WantProblem(t, http.StatusRequestEntityTooLarge, "too-large")
	}
}

func TestOnePastALimitIsRefusedWithItsNumber(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example"}})
	s.Create(t, NewLink{URL: page, Alias: "abc"})
	d := s.FirstAdmin(t)
	text := func(n int) string { return strings.Repeat("x", n) }
	host := func(path string) func(int) Response {
		return func(n int) Response {
			return s.API(t, http.MethodPost, path, `{"host": "`+strings.Repeat(text(49)+".", 4)+text(n-200)+`"}`)
		}
	}
	items := func(path string) func(int) Response {
		return func(n int) Response {
			// Neither an empty list nor what is inside a string counts.
			return s.API(t, http.MethodPost, path, `{"links": [{"title": "[1,\"2,", "rules": [ ], "tags": [`+strings.Repeat(`"",`, n-2)+`""]}]}`)
		}
	}
	for _, c := range []struct {
		limit   int
		refusal string
		send    func(n int) Response
	}{
		{253, "at most 253", host("/v1/blocklist")},
		{253, "limit is 253", host("/v1/domains")},
		{1_000_000, "at most 1000000 items", items("/v1/links:batch")},
		{1_000_000, "at most 1000000 items", items("/v1/links:import")},
		{254, "at most 254", func(n int) Response {
			return d.Send(t, workspacePage("1", "members"), "do", "invite", "role", "viewer", "email", text(n-12)+"@example.com")
		}},
		{40, "most 40 links", func(n int) Response {
			return d.Send(t, workspacePage("1", "links"), append(slices.Repeat([]string{"link", "abc"}, n), "do", "enable")...)
		}},
		{20, "at most 20 fields", func(n int) Response {
			return d.Upload(t, firstImport, append(slices.Repeat([]string{"spare", ""}, n-1), "file", page)...)
		}},
		{12 << 10, "at most 12 KiB", func(n int) Response { return d.Upload(t, firstImport, "spare", text(n), "file", page) }},
		{256 << 10, "larger than 256 KiB", func(n int) Response {
			form := "link=https://short.example/abc&category=spam&spare=" + text(n)
			return s.Do(t, Request{Method: http.MethodPost, Path: "/v1/report", Body: form[:n], Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}})
		}},
	} {
		if at := c.send(c.limit); at.Status >= http.StatusBadRequest {
			t.Errorf("%s: the limit itself gets %d: %.300s", c.refusal, at.Status, at.Body)
		}
		contains(t, "the refusal", c.send(c.limit+1).Want(t, http.StatusBadRequest).Body, c.refusal)
	}
}

// The server may skip the body or hang up, but must not read it as requests.
func TestUnreadBodyIsNotTakenForARequest(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Alias: "abc"})
	for path, status := range map[string]int{"/v1/links": http.StatusUnauthorized, "/abc": http.StatusMethodNotAllowed} {
		for _, repeats := range []int{1, 1000} {
			body := strings.Repeat(head(http.MethodGet, "/healthz"), repeats)
			c := s.Dial(t)
			c.Exchange(t, head(http.MethodPost, path, contentLength(body))+body+head(http.MethodGet, "/abc")).Want(t, status)
			if next, err := c.Receive(); err == nil {
				next.WantRedirect(t, page)
			} else if os.IsTimeout(err) {
				t.Errorf("the connection hangs after a POST to %s", path)
			}
		}
	}
}

func TestMalformedRequestsAreTheClientsFault(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for i, request := range []string{
		head(http.MethodGet, "/v1/links/%zz", s.authorization()),
		head(http.MethodGet, "/v1/links/50%", s.authorization()),
		head(http.MethodGet, "/v1/links/a\x01b", s.authorization()),
		head(http.MethodGet, "/metrics/%"),
		head(http.MethodGet, "http://[/abc"),
		head(http.MethodPost, "/v1/links", s.authorization(), "Content-Length: -1"),
		head(http.MethodPost, "/v1/links", s.authorization(), "Transfer-Encoding: chunked") + "zz\r\n",
		"hello\r\n\r\n",
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			s.Raw(t, request).WantProblem(t, http.StatusBadRequest, "invalid")
		})
	}
	// To a visitor these are names that no link has.
	for _, name := range []string{"%zz", "50%", "a%00b", "a%ffb", "../abc", strings.Repeat("a", 5000)} {
		s.Raw(t, head(http.MethodGet, "/"+name)).Want(t, http.StatusNotFound)
	}
	for _, name := range []string{"a%00b", "a%ffb"} {
		s.API(t, http.MethodGet, "/v1/links/"+name, "").WantProblem(t, http.StatusNotFound, "not-found")
	}
}

func TestSlowClientsAreCutOff(t *testing.T) {
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Alias: "abc"})
	starts := map[string]string{
		"silent":       "",
		"slow headers": "GET /abc HTTP/1.1\r\nHost: localhost\r\nCookie: ",
		"slow body":    head(http.MethodPost, "/v1/links", s.authorization(), "Content-Length: 100000"),
	}
	conns := map[string]*Conn{}
	for name, start := range starts {
		c := s.Dial(t)
		conns[name] = c
		if start == "" {
			continue
		}
		must(t, c.Send(start))
		// A trickle must not buy more time. This ends with the connection.
		go func() {
			for c.Send(" ") == nil {
				time.Sleep(200 * time.Millisecond)
			}
		}()
	}
	s.Visit(t, "abc").WantRedirect(t, page)

	// Only now, so that the server's ten seconds pass while other tests run.
	t.Parallel()
	for name, c := range conns {
		must(t, c.SetReadDeadline(time.Now().Add(patience)))
		if _, err := io.ReadAll(c); os.IsTimeout(err) {
			t.Errorf("%s: the connection is still open", name)
		}
	}
	s.Visit(t, "abc").WantRedirect(t, page)
}
