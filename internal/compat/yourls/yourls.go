// Package yourls is YOURLS's API at /yourls-api.php.
package yourls

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"

	"hop/internal/api"
	"hop/internal/compat"
	"hop/internal/link"
	"hop/internal/manage"
)

// call is one request by a known key.
type call struct {
	service *manage.Service
	actor   manage.Actor
	params  compat.Params
}

var actions = map[string]func(*call, context.Context) (*answer, error){
	"shorturl": (*call).shorten, "expand": (*call).expand, "url-stats": (*call).linkStats,
	"stats": (*call).stats, "db-stats": (*call).databaseStats, "version": (*call).version,
}

// New returns the handler of /yourls-api.php.
func New(service *manage.Service) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		params, err := paramsOf(r)
		// A format is checked first, so that no link is made and then left untold.
		format, formatErr := formatOf(params)
		var a *answer
		if err = cmp.Or(err, formatErr); err == nil {
			a, err = act(service, r, params)
		}
		if err != nil {
			a = failure(err, params, w.Header())
		}
		format.send(w, a)
	})
}

func act(service *manage.Service, r *http.Request, params compat.Params) (*answer, error) {
	credentials := api.Credentials(r)
	switch credentials.Key = params.Get("signature"); {
	case credentials.Key == "":
		return nil, link.Errorf(link.Unauthorized, "", "this needs an API key as the signature; hop takes no username or password here")
	case params.Get("timestamp") != "":
		return nil, link.Errorf(link.Unauthorized, "", "hop keeps no key in clear, so it cannot check a time-limited signature; send the key itself, without a timestamp")
	}
	actor, err := service.Authenticate(r.Context(), credentials)
	if err != nil {
		return nil, err
	}
	action := actions[params.Get("action")]
	if action == nil {
		return nil, link.Errorf(link.Invalid, "action", "use shorturl, expand, url-stats, stats, db-stats or version")
	}
	return action(&call{service, actor, params}, r.Context())
}

// paramsOf reads the query and a form, which wins. With an error it returns what it has read.
func paramsOf(r *http.Request) (compat.Params, error) {
	params, err := compat.ParseParams(r.URL.RawQuery)
	if err != nil || r.Method != http.MethodPost {
		return params, err
	}
	body, err := compat.ReadBody(r)
	if err != nil {
		return params, err
	}
	if kind, options, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		// With room for the whole body, no part goes to a file.
		form, err := multipart.NewReader(bytes.NewReader(body), options["boundary"]).ReadForm(api.MaxBody)
		if err != nil {
			return params, link.Errorf(link.Invalid, "", "the form is malformed")
		}
		maps.Copy(params, form.Value)
		return params, nil
	}
	form, err := compat.ParseParams(string(body))
	maps.Copy(params, form)
	return params, err
}

// failure words an error as YOURLS would for the action, and sets its headers.
func failure(err error, params compat.Params, header http.Header) *answer {
	p := compat.ProblemOf(err, header)
	a, status := &answer{Message: p.Detail, simple: p.Detail}, p.Status
	if p.Field != "" {
		a.Message = cmp.Or(map[string]string{"alias": "keyword"}[p.Field], p.Field) + ": " + p.Detail
	}
	switch kind := link.KindOf(err); {
	case kind == link.Unauthorized:
		status = http.StatusForbidden
	case kind == link.NotFound || kind == link.Gone:
		status, a.simple = http.StatusNotFound, "not found"
	case params.Get("action") == "shorturl":
		// A script takes any simple answer for the short URL.
		a.Status, a.simple = "fail", ""
		if a.Code = map[string]string{"url": "error:nourl", "alias": "error:keyword"}[p.Field]; a.Code != "" {
			status = http.StatusBadRequest
		}
	}
	a.status, a.ErrorCode = status, strconv.Itoa(status)
	return a
}
