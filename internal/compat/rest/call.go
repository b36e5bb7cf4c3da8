package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"hop/internal/api"
	"hop/internal/compat"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/shlink"
)

const (
	keyHeader = "X-Api-Key"
	// shortenRoute is the only one that takes its key from the query.
	shortenRoute = "GET /short-urls/shorten"
)

// call is one request and its answer.
type call struct {
	*http.Request
	w      http.ResponseWriter
	params compat.Params
	actor  manage.Actor
	// subject is for an error to name.
	subject subject
}

// open reads the query and checks the key, before any body is read.
func (c *call) open(service *manage.Service) (err error) {
	if c.params, err = compat.ParseParams(c.URL.RawQuery); err != nil {
		return err
	}
	c.subject = subject{ShortCode: c.PathValue("code"), Domain: c.params.Get("domain"), Authority: c.PathValue("domain"), Tag: c.PathValue("tag")}
	credentials, where := api.Credentials(c.Request), "the header "+keyHeader
	if credentials.Key = c.Header.Get(keyHeader); c.Pattern == shortenRoute {
		credentials.Key, where = c.params.Get("apiKey"), "the parameter apiKey"
	}
	if credentials.Key == "" {
		return refusal(http.StatusUnauthorized, errorTypes+"missing-authentication", "this needs an API key; send it in "+where)
	}
	c.actor, err = service.Authenticate(c.Context(), credentials)
	return err
}

// decode reads a JSON body. As in Shlink, a field that is not known is passed over.
func decode[T any](c *call) (body T, err error) {
	data, err := compat.ReadBody(c.Request)
	if err != nil {
		return body, err
	}
	if !utf8.Valid(data) || !json.Valid(data) {
		return body, link.Errorf(link.Invalid, "", "the body must be JSON in UTF-8")
	}
	err = json.Unmarshal(data, &body)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The decoder also names the struct that a creation embeds.
		return body, link.Errorf(link.Invalid, strings.TrimPrefix(e.Field, "edition."), "the JSON has the wrong type: %.64s", e.Value)
	} else if err != nil {
		return body, link.Errorf(link.Invalid, "", "%v", err)
	}
	return body, nil
}

// number also takes digits in quotes, as forms send them.
type number int64

func (n *number) UnmarshalJSON(data []byte) error {
	if text := string(data); text == "null" || text == `""` {
		return nil
	}
	parsed, err := strconv.ParseInt(strings.Trim(string(data), `"`), 10, 64)
	if *n = number(parsed); err != nil {
		return json.Unmarshal(data, new(int64)) // for an error that can name the field
	}
	return nil
}

func reply[T any](c *call, body T) error {
	data, err := json.Marshal(body)
	if err == nil {
		compat.Send(c.w, http.StatusOK, "application/json", data)
	}
	return err
}

// done answers a change that has nothing to show.
func (c *call) done(err error) error {
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// span reads page and itemsPerPage. More than the most, or all, gets the most.
func (c *call) span(usual, most int) (manage.Span, error) {
	page, pageErr := c.params.Int("page", 1)
	size, err := c.params.Int("itemsPerPage", usual)
	if size < 0 || size > most {
		size = most
	}
	return manage.Span{Offset: (max(page, 1) - 1) * size, Limit: size}, cmp.Or(pageErr, err)
}

// pageOf views a span that package manage has accepted.
func pageOf[Item, View any](found manage.Counted[Item], span manage.Span, view func(int, Item) View) shlink.Page[View] {
	data := make([]View, len(found.Items))
	for i, item := range found.Items {
		data[i] = view(i, item)
	}
	return shlink.Page[View]{Data: data, Pagination: shlink.Pagination{
		CurrentPage: span.Offset/span.Limit + 1, PagesCount: max((found.Total+span.Limit-1)/span.Limit, 1),
		ItemsPerPage: span.Limit, ItemsInCurrentPage: len(data), TotalItems: found.Total,
	}}
}

// dates reads startDate and endDate. Both are included, to the second.
func (c *call) dates() (manage.Dates, error) {
	read := func(name string, add time.Duration) (time.Time, error) {
		text := c.params.Get(name)
		if text == "" {
			return time.Time{}, nil
		}
		// An offset's + arrives as a space when a client has not escaped it.
		if strings.Contains(text, "T") {
			text = strings.ReplaceAll(text, " ", "+")
		}
		t, err := shlink.ParseTime(text)
		if err != nil {
			return t, link.Errorf(link.Invalid, name, "%v", err)
		}
		return t.Truncate(time.Second).Add(add), nil
	}
	from, fromErr := read("startDate", 0)
	to, err := read("endDate", time.Second)
	return manage.Dates{From: from, To: to}, cmp.Or(fromErr, err)
}

// orderOf reads orderBy, such as title-DESC.
func orderOf[Key ~int](c *call, keys map[string]Key, usual string) (manage.Order[Key], error) {
	text := cmp.Or(c.params.Get("orderBy"), usual)
	name, direction, _ := strings.Cut(text, "-")
	key, known := keys[name]
	if !known || (direction != "" && direction != "ASC" && direction != "DESC") {
		return manage.Order[Key]{}, link.Errorf(link.Invalid, "orderBy", "%.64q is not an order of this list; write one such as %s", text, usual)
	}
	return manage.Order[Key]{By: key, Ascending: direction != "DESC"}, nil
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
