package e2e

import (
	"net/http"
	"net/url"
	"testing"
	"time"
)

// The API's types are declared again here, so that a change to the server's
// own cannot pass unnoticed.

// NewLink is the body of a create.
type NewLink struct {
	URL            string    `json:"url"`
	Alias          string    `json:"alias,omitzero"`
	Domain         string    `json:"domain,omitzero"`
	Title          string    `json:"title,omitzero"`
	Tags           []string  `json:"tags,omitzero"`
	StartsAt       time.Time `json:"startsAt,omitzero"`
	ExpiresAt      time.Time `json:"expiresAt,omitzero"`
	RedirectStatus int       `json:"redirectStatus,omitzero"`
	Reuse          bool      `json:"reuse,omitzero"`

	IdempotencyKey string `json:"-"`
}

// Patch is the body of an edit. To send null, write the JSON out.
type Patch struct {
	URL            string    `json:"url,omitzero"`
	Title          string    `json:"title,omitzero"`
	Tags           []string  `json:"tags,omitzero"`
	ExpiresAt      time.Time `json:"expiresAt,omitzero"`
	RedirectStatus int       `json:"redirectStatus,omitzero"`
	Disabled       *bool     `json:"disabled,omitzero"`
}

// Link is a link as the API shows it.
type Link struct {
	Code           string    `json:"code"`
	ShortURL       string    `json:"shortUrl"`
	URL            string    `json:"url"`
	Alias          string    `json:"alias"`
	Domain         string    `json:"domain"`
	Title          string    `json:"title"`
	Tags           []string  `json:"tags"`
	StartsAt       time.Time `json:"startsAt"`
	ExpiresAt      time.Time `json:"expiresAt"`
	RedirectStatus int       `json:"redirectStatus"`
	Disabled       bool      `json:"disabled"`
	State          string    `json:"state"`
	CreatedAt      time.Time `json:"createdAt"`
	UpdatedAt      time.Time `json:"updatedAt"`
	Clicks         int       `json:"clicks"`
	Reused         bool      `json:"reused"`
}

// Targets for tests to which any will do.
const (
	page      = "https://example.com/page"
	otherPage = "https://example.com/other"
)

func linkPath(code string) string { return "/v1/links/" + url.PathEscape(code) }

// CreateRequest is what Create sends, for a test that expects something else.
func (s *Server) CreateRequest(l NewLink) Request {
	r := Request{Method: http.MethodPost, Path: "/v1/links", Key: s.Key, Body: encode(l)}
	if l.IdempotencyKey != "" {
		r.Header = http.Header{"Idempotency-Key": {l.IdempotencyKey}}
	}
	return r
}

// EditRequest is what Edit sends.
func (s *Server) EditRequest(code string, p Patch) Request {
	return Request{Method: http.MethodPatch, Path: linkPath(code), Key: s.Key, Body: encode(p)}
}

// DeleteRequest is what Delete sends.
func (s *Server) DeleteRequest(code string) Request {
	return Request{Method: http.MethodDelete, Path: linkPath(code), Key: s.Key}
}

func (s *Server) Create(t *testing.T, l NewLink) Link {
	t.Helper()
	return s.Do(t, s.CreateRequest(l)).WantLink(t, http.StatusCreated)
}

func (s *Server) Get(t *testing.T, code string) Link {
	t.Helper()
	return s.API(t, http.MethodGet, linkPath(code), "").WantLink(t, http.StatusOK)
}

func (s *Server) Edit(t *testing.T, code string, p Patch) Link {
	t.Helper()
	return s.Do(t, s.EditRequest(code, p)).WantLink(t, http.StatusOK)
}

func (s *Server) Delete(t *testing.T, code string) {
	t.Helper()
	s.Do(t, s.DeleteRequest(code)).Want(t, http.StatusNoContent)
}

// WantLink returns the link in an answer that must have the given status.
func (r Response) WantLink(t *testing.T, status int) Link {
	t.Helper()
	return decode[Link](t, r.Want(t, status).Body)
}

// fromNow returns a time with the precision that links keep.
func fromNow(d time.Duration) time.Time { return time.Now().Add(d).Truncate(time.Millisecond).UTC() }
