package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"

	"hop/internal/api"
)

// bufferedBody is the size at which an answer starts to be streamed, which
// takes many more system calls. The answer to a usual batch is smaller.
const bufferedBody = 1 << 20

// bridge serves a fasthttp request with a net/http handler, as a request for
// path from the given client. Unlike fasthttp's own adaptor it copies every string out of the
// connection's buffers, leaves the body unread, and refuses a malformed URL
// as the client's fault.
func bridge(ctx *fasthttp.RequestCtx, handler http.Handler, path []byte, client netip.Addr) {
	uri := "/" + string(path)
	if query := ctx.URI().QueryString(); len(query) > 0 {
		uri += "?" + string(query)
	}
	u, err := url.ParseRequestURI(uri)
	if err != nil {
		sendProblem(ctx, api.NewProblem(http.StatusBadRequest, "the URL is malformed; send a % as %25"))
		return
	}
	r := &http.Request{
		Method: string(ctx.Method()), URL: u, RequestURI: uri, Host: string(ctx.Host()),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, RemoteAddr: netip.AddrPortFrom(client, 0).String(),
		Header: make(http.Header, ctx.Request.Header.Len()), Body: http.NoBody,
	}
	for name, value := range ctx.Request.Header.All() {
		r.Header.Add(string(name), string(value))
	}
	if body := ctx.RequestBodyStream(); body != nil {
		r.Body, r.ContentLength = io.NopCloser(body), int64(ctx.Request.Header.ContentLength())
	}
	respond(ctx, func(w http.ResponseWriter) { handler.ServeHTTP(w, r) })
}

// respond sends what write writes. write runs as a coroutine: if it flushes or
// writes a lot, it is paused, and resumed as the client takes the answer.
func respond(ctx *fasthttp.RequestCtx, write func(http.ResponseWriter)) {
	w := &response{header: http.Header{}, conn: ctx.Conn()}
	w.resume, w.stop = iter.Pull(func(pause func(struct{}) bool) {
		w.pause = pause
		defer w.notePanic()
		write(w)
	})
	_, streaming := w.resume()
	if w.err != nil {
		sendProblem(ctx, api.NewProblem(http.StatusInternalServerError, "the server failed at this request; its log has the cause"))
		return
	}
	w.WriteHeader(http.StatusOK)
	ctx.SetStatusCode(w.status)
	for name, values := range w.header {
		for _, value := range values {
			ctx.Response.Header.Add(name, value)
		}
	}
	if streaming {
		ctx.SetBodyStream(stream{w}, -1)
	} else {
		ctx.Response.SetBodyRaw(w.body.Bytes())
	}
}

// response is an http.ResponseWriter and an http.Flusher.
type response struct {
	conn   net.Conn
	header http.Header
	status int
	body   bytes.Buffer
	// err is set when the handler has panicked or the client has left.
	err error

	pause  func(struct{}) bool
	resume func() (struct{}, bool)
	stop   func()
}

func (w *response) Header() http.Header { return w.header }

// SetReadDeadline is for http.ResponseController. It replaces readTimeout for the
// rest of this request, so a handler calls it only for a client that it knows.
func (w *response) SetReadDeadline(t time.Time) error { return w.conn.SetReadDeadline(t) }

func (w *response) WriteHeader(status int) {
	if w.status == 0 {
		w.status = status
	}
}

func (w *response) Write(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	w.WriteHeader(http.StatusOK)
	if w.body.Write(p); w.body.Len() >= bufferedBody {
		w.Flush()
	}
	return len(p), nil
}

func (w *response) Flush() {
	if w.err == nil && !w.pause(struct{}{}) {
		w.err = io.ErrClosedPipe
	}
}

// notePanic makes a streamed answer break off, so that it cannot pass for whole.
func (w *response) notePanic() {
	if cause := recover(); cause != nil {
		w.err = fmt.Errorf("panic: %v", cause)
		if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
			slog.Error("request failed", "error", w.err, "stack", string(debug.Stack()))
		}
	}
}

// stream is the body of an answer that is still being written.
type stream struct{ w *response }

func (s stream) Read(p []byte) (int, error) {
	for running := true; running && s.w.body.Len() == 0; {
		_, running = s.w.resume()
	}
	if s.w.err != nil {
		return 0, s.w.err
	}
	return s.w.body.Read(p)
}

func (s stream) Close() error {
	s.w.stop()
	return nil
}
