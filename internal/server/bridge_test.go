package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

// hangLimit only turns a hang into a failure.
const hangLimit = time.Minute

func receive[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(hangLimit):
		t.Fatal("no signal came")
	}
	return value
}

// wire is one client connection, on which a test writes HTTP by hand.
type wire struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func dialWire(t *testing.T, l net.Listener) wire {
	t.Helper()
	c, err := net.Dial("tcp", l.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	must(t, c.SetDeadline(time.Now().Add(hangLimit)))
	return wire{c, t, bufio.NewReader(c)}
}

// bridged connects to a real server that passes everything to handler.
func bridged(t *testing.T, handler http.HandlerFunc) wire {
	t.Helper()
	l, err := listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	server := newHTTPServer(func(ctx *fasthttp.RequestCtx) {
		bridge(ctx, handler, ctx.URI().PathOriginal()[1:], netip.MustParseAddr("192.0.2.1"))
	}, 10)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(l) }()
	t.Cleanup(func() {
		_ = l.Close()
		must(t, receive(t, stopped))
	})
	return dialWire(t, l)
}

func (w wire) send(text string) {
	w.t.Helper()
	_, err := io.WriteString(w, text)
	must(w.t, err)
}

func (w wire) get(path string) { w.send("GET " + path + " HTTP/1.1\r\nHost: h\r\n\r\n") }

// answer reads the head of the next answer, and checks its status.
func (w wire) answer(status int) (http.Header, io.Reader) {
	w.t.Helper()
	r, err := http.ReadResponse(w.in, nil) //nolint:bodyclose // closing would read on; the connection is closed instead
	must(w.t, err)
	if r.StatusCode != status {
		w.t.Fatalf("status %d, want %d", r.StatusCode, status)
	}
	return r.Header, r.Body
}

func (w wire) whole(status int) (http.Header, string) {
	w.t.Helper()
	header, body := w.answer(status)
	text, err := io.ReadAll(body)
	must(w.t, err)
	return header, string(text)
}

func wantNext(t *testing.T, r io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); string(got) != want || err != nil {
		t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

func TestBridgedStringsSurviveBufferReuse(t *testing.T) {
	requests := make(chan *http.Request, 2)
	c := bridged(t, func(_ http.ResponseWriter, r *http.Request) { requests <- r })
	c.send("PUT /a%2Fa?q=a HTTP/1.1\r\nHost: a.example\r\nX-A: a\r\nContent-Length: 0\r\n\r\n")
	c.whole(200)
	c.send("GET /b%2Fb?q=b HTTP/1.1\r\nHost: b.example\r\nX-B: b\r\nContent-Length: 0\r\n\r\n")
	c.whole(200)
	r := receive(t, requests)
	got := fmt.Sprintln(r.Method, r.Host, r.RequestURI, r.URL, r.URL.Path, r.Header["X-A"], r.RemoteAddr)
	if want := fmt.Sprintln("PUT a.example /a%2Fa?q=a /a%2Fa?q=a /a/a [a]", "192.0.2.1:0"); got != want {
		t.Errorf("the first request became %q, want %q", got, want)
	}
}

func TestBridgePassesTheAnswerOn(t *testing.T) {
	c := bridged(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Link"] = []string{"a", "b"}
		w.Header().Set("Content-Type", "text/x-test")
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, "made")
	})
	c.get("/")
	header, body := c.whole(201)
	if got := fmt.Sprintln(header["Link"], header["Content-Type"], header["Content-Length"], body); got != "[a b] [text/x-test] [4] made\n" {
		t.Errorf("got %q", got)
	}
}

func TestBridgeBlamesTheClientForAMalformedURL(t *testing.T) {
	c := bridged(t, func(http.ResponseWriter, *http.Request) { t.Error("the handler ran") })
	c.get("/v1/links/50%")
	if _, body := c.whole(400); !strings.Contains(body, "%25") {
		t.Errorf("got %s", body)
	}
}

func TestBridgeLeavesTheBodyUnreadUntilAsked(t *testing.T) {
	// fasthttp itself reads the first few kilobytes of a body of known length.
	half := strings.Repeat("x", 32<<10)
	for name, parts := range map[string][2]string{
		"known length": {"Content-Length: 65536\r\n\r\n" + half, half},
		"chunked":      {"Transfer-Encoding: chunked\r\n\r\n", "10000\r\n" + half + half + "\r\n0\r\n\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			started := make(chan struct{})
			c := bridged(t, func(w http.ResponseWriter, r *http.Request) {
				close(started)
				body, err := io.ReadAll(r.Body)
				_, _ = fmt.Fprint(w, string(body) == half+half, err)
			})
			c.send("POST / HTTP/1.1\r\nHost: h\r\n" + parts[0])
			receive(t, started)
			c.send(parts[1])
			if _, body := c.whole(200); body != "true <nil>" {
				t.Errorf("got %q", body)
			}
		})
	}
}

func TestUnreadBodyIsNotTakenForARequest(t *testing.T) {
	body := strings.Repeat("x", 16<<10)
	for name, rest := range map[string]string{
		"known length": "Content-Length: 16384\r\n\r\n" + body,
		"chunked":      "Transfer-Encoding: chunked\r\n\r\n4000\r\n" + body + "\r\n0\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			c := bridged(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Method+r.URL.Path) })
			c.send("POST /first HTTP/1.1\r\nHost: h\r\n" + rest + "GET /second HTTP/1.1\r\nHost: h\r\n\r\n")
			c.whole(200)
			// The server may skip the body or hang up.
			if _, err := c.in.Peek(1); err == nil {
				if _, got := c.whole(200); got != "GET/second" {
					t.Errorf("the next request was %.40q", got)
				}
			}
		})
	}
}

func TestBridgeStreamsAtEachFlush(t *testing.T) {
	proceed := make(chan struct{})
	c := bridged(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusAccepted)
		for _, part := range []string{"one", "two"} {
			_, _ = io.WriteString(w, part)
			w.(http.Flusher).Flush()
			<-proceed
		}
		_, _ = io.WriteString(w, "end")
	})
	c.get("/")
	_, body := c.answer(202)
	for _, part := range []string{"one", "two"} {
		wantNext(t, body, part)
		proceed <- struct{}{}
	}
	if rest, err := io.ReadAll(body); string(rest) != "end" || err != nil {
		t.Errorf("the answer ends with %q, %v", rest, err)
	}
}

func TestBridgeStreamsALongAnswerUnasked(t *testing.T) {
	part := strings.Repeat("0123456789", bufferedBody/10+1)
	proceed := make(chan struct{})
	c := bridged(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, part)
		<-proceed
		_, _ = io.WriteString(w, part)
	})
	c.get("/")
	_, body := c.answer(200)
	close(proceed)
	if got, err := io.ReadAll(body); string(got) != part+part || err != nil {
		t.Errorf("read %d bytes, %v; want %d", len(got), err, 2*len(part))
	}
}

func TestPanicBeforeStreamingIsA500(t *testing.T) {
	c := bridged(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/secret")
		_, _ = io.WriteString(w, "secret")
		panic("secret")
	})
	for range 2 {
		c.get("/")
		header, body := c.whole(500)
		if header.Get("Content-Type") != "application/problem+json" || strings.Contains(fmt.Sprint(header, body), "secret") {
			t.Errorf("got %v %s", header, body)
		}
	}
}

func TestPanicWhileStreamingBreaksTheAnswerOff(t *testing.T) {
	c := bridged(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "start")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	c.get("/")
	_, body := c.answer(200)
	if got, err := io.ReadAll(body); string(got) != "start" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestStreamingHandlerEndsWhenNobodyReads(t *testing.T) {
	for _, method := range []string{"GET", "HEAD"} {
		t.Run(method, func(t *testing.T) {
			ended := make(chan error, 1)
			c := bridged(t, func(w http.ResponseWriter, _ *http.Request) {
				var err error
				part := bytes.Repeat([]byte("x"), 64<<10)
				for i := 0; i < 4096 && err == nil; i++ {
					_, err = w.Write(part)
				}
				ended <- err
			})
			c.send(method + " / HTTP/1.1\r\nHost: h\r\n\r\n")
			c.answer(200)
			must(t, c.Close())
			if err := receive(t, ended); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("the handler's last write gave %v", err)
			}
		})
	}
}
