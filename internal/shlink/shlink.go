// Package shlink has the JSON of Shlink's REST API, and translates its redirect
// rules to and from hop's. It does no I/O.
package shlink

import (
	"encoding/json"
	"fmt"
	"time"
)

// ShortURL is a link.
type ShortURL struct {
	ShortCode   string `json:"shortCode"`
	ShortURL    string `json:"shortUrl"`
	LongURL     string `json:"longUrl"`
	DateCreated Time   `json:"dateCreated"`
	// Domain is nil for the default one. It may have a port.
	Domain           *string       `json:"domain"`
	Title            *string       `json:"title"`
	Tags             []string      `json:"tags"`
	Meta             Meta          `json:"meta"`
	VisitsSummary    VisitsSummary `json:"visitsSummary"`
	Crawlable        bool          `json:"crawlable"`
	ForwardQuery     bool          `json:"forwardQuery"`
	HasRedirectRules bool          `json:"hasRedirectRules"`
}

// Meta is what limits a ShortURL.
type Meta struct {
	ValidSince *Time  `json:"validSince"`
	ValidUntil *Time  `json:"validUntil"`
	MaxVisits  *int64 `json:"maxVisits"`
}

// VisitsSummary counts visits. Total is the sum of the other two.
type VisitsSummary struct {
	Total   int64 `json:"total"`
	NonBots int64 `json:"nonBots"`
	Bots    int64 `json:"bots"`
}

// Page is a part of a list.
type Page[T any] struct {
	Data       []T        `json:"data"`
	Pagination Pagination `json:"pagination"`
}

// Pagination places a Page. Pages count from 1, and an empty list has one.
type Pagination struct {
	CurrentPage        int `json:"currentPage"`
	PagesCount         int `json:"pagesCount"`
	ItemsPerPage       int `json:"itemsPerPage"`
	ItemsInCurrentPage int `json:"itemsInCurrentPage"`
	TotalItems         int `json:"totalItems"`
}

// ShortURLList is the answer to GET /short-urls.
type ShortURLList struct {
	ShortURLs Page[ShortURL] `json:"shortUrls"`
}

// Time is written as Shlink writes it: in whole seconds, with a numeric offset.
// It converts to and from time.Time, and so does its pointer.
type Time time.Time

// layouts has the forms of ISO 8601 that are read. Each also takes parts of a second.
var layouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", time.DateTime, time.DateOnly}

// ParseTime reads a time or a date. One without an offset is in UTC.
func ParseTime(text string) (time.Time, error) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.64q is not a time; write 2030-06-01T09:00:00+00:00", text)
}

func (t Time) String() string { return time.Time(t).Format("2006-01-02T15:04:05-07:00") }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) { return json.Marshal(t.String()) }

// UnmarshalJSON takes what ParseTime does.
func (t *Time) UnmarshalJSON(data []byte) error {
	var text *string
	if err := json.Unmarshal(data, &text); err != nil || text == nil {
		return err
	}
	parsed, err := ParseTime(*text)
	*t = Time(parsed)
	return err
}
