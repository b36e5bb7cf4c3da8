package rest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"hop/internal/api"
	"hop/internal/compat"
	"hop/internal/link"
)

// errorType is the type of a problem document.
type errorType string

const (
	errorTypes errorType = "https://shlink.io/api/error/"

	noLink   = errorTypes + "short-url-not-found"
	noTag    = errorTypes + "tag-not-found"
	noDomain = errorTypes + "domain-not-found"

	notImplemented errorType = "urn:hop:not-implemented"
)

// problem is a problem document, with the members that Shlink adds to some types.
type problem struct {
	Type            errorType `json:"type"`
	Title           string    `json:"title"`
	Status          int       `json:"status"`
	Detail          string    `json:"detail"`
	InvalidElements []string  `json:"invalidElements,omitzero"`
	subject
}

// subject is what a request is about.
type subject struct {
	ShortCode  string `json:"shortCode,omitempty"`
	CustomSlug string `json:"customSlug,omitempty"`
	Domain     string `json:"domain,omitempty"`
	Authority  string `json:"authority,omitempty"`
	Tag        string `json:"tag,omitempty"`
	OldName    string `json:"oldName,omitempty"`
	NewName    string `json:"newName,omitempty"`
}

// fields has Shlink's names for hop's.
var fields = map[string]string{
	"url": "longUrl", "alias": "customSlug", "startsAt": "validSince", "expiresAt": "validUntil", "maxClicks": "maxVisits",
	"rules": "redirectRules", "q": "searchTerm", "limit": "itemsPerPage", "name": "newName",
	"rootUrl": "baseUrlRedirect", "notFoundUrl": "invalidShortUrlRedirect",
}

func refusal(status int, kind errorType, detail string) error {
	return &api.Problem{Type: string(kind), Status: status, Detail: detail}
}

func unsupported(kind errorType, detail string) func(*call) error {
	return func(*call) error { return refusal(http.StatusNotImplemented, kind, detail) }
}

// fail answers with Shlink's type and status for an error, or with hop's if Shlink has none.
func (c *call) fail(err error, missing errorType) {
	own, kind := compat.ProblemOf(err, c.w.Header()), link.KindOf(err)
	p := problem{Type: errorType(own.Type), Status: own.Status, Detail: own.Detail}
	unknownDomain := kind == link.Invalid && own.Field == "domain" && missing != noTag
	switch {
	case missing != "" && (own.Status == http.StatusNotFound || kind == link.Gone || unknownDomain):
		p.Type, p.Status, p.subject = missing, http.StatusNotFound, c.subject
	case kind == link.Taken:
		p.Type, p.Status, p.subject = errorTypes+"non-unique-slug", http.StatusBadRequest, c.subject
	case kind == link.Unauthorized:
		p.Type = errorTypes + "invalid-api-key"
	case kind == link.Conflict && missing == noTag:
		p.Type, p.subject = errorTypes+"tag-conflict", c.subject
	case kind == link.Forbidden && missing == noTag && c.Method != http.MethodGet:
		p.Type = errorTypes + "forbidden-tag-operation"
	case own.Status == http.StatusBadRequest:
		p.Type, p.InvalidElements = errorTypes+"invalid-data", []string{}
		if field, _, _ := strings.Cut(own.Field, "["); field != "" {
			p.InvalidElements = []string{cmp.Or(fields[field], field)}
			p.Detail = p.InvalidElements[0] + own.Field[len(field):] + ": " + p.Detail
		}
	}
	p.Title = http.StatusText(p.Status)
	body, _ := json.Marshal(p) // numbers and text cannot fail
	compat.Send(c.w, p.Status, "application/problem+json", body)
}
