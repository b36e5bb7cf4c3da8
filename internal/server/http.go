package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"

	"github.com/valyala/fasthttp"

	"hop/internal/api"
)

// maxHeader is the most that a request line and its headers may take.
const maxHeader = 32 << 10

// newHTTPServer leaves timeouts to the connections that listen returns.
func newHTTPServer(handler fasthttp.RequestHandler, maxConnections int) *fasthttp.Server {
	return &fasthttp.Server{
		Handler: func(ctx *fasthttp.RequestCtx) {
			defer survivePanic(ctx)
			handler(ctx)
		},
		ErrorHandler:   refuseRequest,
		Concurrency:    maxConnections,
		ReadBufferSize: maxHeader,
		// A body is read only by a handler that wants it, after the key is
		// checked and up to that handler's limit.
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		LazyRequestTime:              true,
		CloseOnShutdown:              true,
		SecureErrorLogMessage:        true,
		Logger:                       connectionLog{},
	}
}

// refuseRequest answers a request that could not be read.
func refuseRequest(ctx *fasthttp.RequestCtx, err error) {
	problem := api.NewProblem(http.StatusBadRequest, "this is not a well-formed HTTP request")
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](err); ok {
		problem = api.NewProblem(http.StatusRequestHeaderFieldsTooLarge,
			fmt.Sprintf("the URL and headers take more than %d bytes; clearing this site's cookies may help", maxHeader))
	} else if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		problem = api.NewProblem(http.StatusRequestTimeout, fmt.Sprintf("the request did not arrive within %v", readTimeout))
	}
	sendProblem(ctx, problem)
}

func survivePanic(ctx *fasthttp.RequestCtx) {
	if cause := recover(); cause != nil {
		ctx.Response.Reset()
		sendProblem(ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	}
}

func sendProblem(ctx *fasthttp.RequestCtx, err error) {
	respond(ctx, func(w http.ResponseWriter) { api.WriteProblem(w, err) })
}

// connectionLog takes fasthttp's messages. It drops their arguments, which
// hold visitors' addresses and parts of their requests.
type connectionLog struct{}

func (connectionLog) Printf(format string, _ ...any) { slog.Debug("http", "event", format) }
