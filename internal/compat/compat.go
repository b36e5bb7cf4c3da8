// Package compat has what the APIs of other shorteners share: they read requests
// as PHP programs do. Its subpackages are thin layers over package manage.
package compat

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"hop/internal/api"
	"hop/internal/link"
)

// Params are the parameters of a query or a form.
type Params url.Values

// ParseParams reads a query or a form. A semicolon is an ordinary character.
func ParseParams(raw string) (Params, error) {
	values, err := url.ParseQuery(strings.ReplaceAll(raw, ";", "%3B"))
	if err != nil {
		err = link.Errorf(link.Invalid, "", "the parameters are malformed or too many; send a %% as %%25")
	}
	return Params(values), err
}

// Get returns a parameter's last value, or "".
func (p Params) Get(name string) string {
	if values := p[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// List returns the values of name, name[] and name[0], name[1] and so on, in no order.
func (p Params) List(name string) (values []string) {
	for key := range p {
		if key == name || strings.HasPrefix(key, name+"[") {
			values = append(values, p[key]...)
		}
	}
	return values
}

// Flag reports whether a parameter is there and does not say no.
func (p Params) Flag(name string) bool {
	return len(p[name]) > 0 && p.Get(name) != "0" && !strings.EqualFold(p.Get(name), "false")
}

// Int returns a number of up to 32 bits, or otherwise if the parameter is empty.
func (p Params) Int(name string, otherwise int) (int, error) {
	if p.Get(name) == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(p.Get(name), 10, 32)
	if err != nil {
		return 0, link.Errorf(link.Invalid, name, "%.64q is not a whole number of up to nine digits", p.Get(name))
	}
	return int(n), nil
}

// ReadBody returns a body of up to api.MaxBody bytes.
func ReadBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, api.MaxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.NewProblem(http.StatusRequestEntityTooLarge, fmt.Sprintf("a body takes at most %d bytes", api.MaxBody))
	} else if err != nil {
		return nil, api.NewProblem(http.StatusBadRequest, "the body broke off; send it again")
	}
	return body, nil
}

// ProblemOf returns hop's own account of an error, and sets Retry-After if it has one.
func ProblemOf(err error, header http.Header) *api.Problem {
	p := api.ProblemOf(err)
	if wait := p.GetHeaders().Get("Retry-After"); wait != "" {
		header.Set("Retry-After", wait)
	}
	return p
}

// Send writes an answer that nothing may store or take for another type.
func Send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the client has left
}
