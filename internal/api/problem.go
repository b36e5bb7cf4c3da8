package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/time/rate"

	"hop/internal/link"
)

const problemType = "application/problem+json"

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type   string `json:"type" doc:"Stable, for programs." example:"urn:hop:alias-taken"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"The cause and the way out, for people."`
	Field  string `json:"field,omitempty" doc:"The input at fault, if one is."`

	retryAfter time.Duration
}

var statusOf = map[link.Kind]int{
	link.Invalid:       http.StatusBadRequest,
	link.Reserved:      http.StatusBadRequest,
	link.BlockedTarget: http.StatusBadRequest,
	link.Unauthorized:  http.StatusUnauthorized,
	link.Forbidden:     http.StatusForbidden,
	link.Conflict:      http.StatusConflict,
	link.RateLimited:   http.StatusTooManyRequests,
	link.NotFound:      http.StatusNotFound,
	link.Taken:         http.StatusConflict,
	link.Gone:          http.StatusGone,
	link.KeyReused:     http.StatusUnprocessableEntity,
	link.Unavailable:   http.StatusServiceUnavailable,
}

// kindOf has the kinds of the problems that arise outside package manage.
var kindOf = map[int]link.Kind{
	http.StatusBadRequest:                  link.Invalid,
	http.StatusNotFound:                    link.NotFound,
	http.StatusMethodNotAllowed:            "method-not-allowed",
	http.StatusRequestTimeout:              "timeout",
	http.StatusRequestEntityTooLarge:       "too-large",
	http.StatusRequestHeaderFieldsTooLarge: "too-large",
	http.StatusServiceUnavailable:          link.Unavailable,
}

// NewProblem returns the Problem for a fault at the level of HTTP.
func NewProblem(status int, detail string) *Problem {
	return newProblem(status, cmp.Or(kindOf[status], "internal"), "", detail)
}

func newProblem(status int, kind link.Kind, field, detail string) *Problem {
	return &Problem{Type: "urn:hop:" + string(kind), Title: http.StatusText(status), Status: status, Detail: detail, Field: field}
}

// An outage fails every request, and one line a second tells as much.
var outageLog = rate.Sometimes{Interval: time.Second}

// ProblemOf is the one place where errors become statuses. What is the
// server's fault is logged here.
func ProblemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	e, ok := errors.AsType[*link.Error](err)
	if !ok {
		slog.Error("request failed", "error", err)
		return NewProblem(http.StatusInternalServerError, "the server failed at this request; its log has the cause")
	}
	if e.Kind == link.Unavailable {
		outageLog.Do(func() { slog.Warn("request refused", "error", err) })
	}
	p := newProblem(statusOf[e.Kind], e.Kind, e.Field, e.Detail)
	p.retryAfter = e.RetryAfter
	return p
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusTooManyRequests:
		return http.Header{"Retry-After": {strconv.Itoa(int(p.retryAfter.Seconds()))}}
	case http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"2"}}
	}
	return nil
}

// huma makes its own errors through this variable.
func init() { huma.NewError = humaProblem }

// humaProblem words huma's findings as one detail, without echoing the input.
func humaProblem(status int, message string, causes ...error) huma.StatusError {
	// huma takes a body that breaks off for a fault of the server.
	if status == http.StatusUnprocessableEntity || message == "cannot read request body" {
		status = http.StatusBadRequest
	}
	p := NewProblem(status, message)
	var findings []string
	for _, cause := range causes[:min(len(causes), 5)] {
		finding, ok := errors.AsType[*huma.ErrorDetail](cause)
		if !ok {
			findings = append(findings, cause.Error())
			continue
		}
		_, field, _ := strings.Cut(finding.Location, ".")
		field = fmt.Sprintf("%.100s", field) // an unknown one can have any length
		p.Field = cmp.Or(p.Field, field)
		text := strings.Replace(finding.Message, "unexpected property", "this request has no such field", 1)
		findings = append(findings, cmp.Or(field, "the JSON body")+": "+text)
	}
	if len(findings) > 0 {
		p.Detail = strings.Join(findings, "; ") + "; see /v1/openapi.json"
	}
	return p
}

// WriteProblem sends err as a problem document.
func WriteProblem(w http.ResponseWriter, err error) {
	p := ProblemOf(err)
	maps.Copy(w.Header(), p.GetHeaders())
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the client has left
}
