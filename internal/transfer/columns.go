package transfer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Field is what a column holds.
type Field string

// The fields, as users name them.
const (
	url        Field = "url"
	shortURL   Field = "short-url"
	customURL  Field = "custom-url"
	domain     Field = "domain"
	code       Field = "code"
	alias      Field = "alias"
	anyCase    Field = "any-case"
	title      Field = "title"
	tags       Field = "tags"
	clicks     Field = "clicks"
	created    Field = "created"
	updated    Field = "updated"
	starts     Field = "starts"
	expires    Field = "expires"
	status     Field = "status"
	disabled   Field = "disabled"
	enabled    Field = "enabled"
	deleted    Field = "deleted"
	redirect   Field = "redirect-status"
	query      Field = "forward-query"
	path       Field = "forward-path"
	maxClicks  Field = "max-clicks"
	spent      Field = "spent-clicks"
	fallback   Field = "fallback-url"
	rules      Field = "rules"
	password   Field = "password"
	restricted Field = "restriction"
)

var dateFields = []Field{created, updated, starts, expires}

// headings has the names of each field's column, as normal leaves them. If a
// table has several, the first counts. A * stands for any ending.
var headings = map[Field]string{
	url:        "longurl destinationurl destination originalurl targeturl target longlink destinationlink originallink landingpage url urls",
	shortURL:   "shorturl shortlink bitlink shortenedurl shortenedlink brandedlink rebrandlylink link links",
	customURL:  "custombitlink custombitlinks customlink customlinks",
	domain:     "domain shortdomain domainname domainfullname",
	code:       "shortcode code slashtag slug keyword backhalf path key",
	alias:      "alias customalias customslug",
	anyCase:    "anycase",
	title:      "title linktitle",
	tags:       "tags tag labels",
	clicks:     "clicks totalclicks visits visitscount visitcount clickcount hits userclicks totalengagements engagements*",
	created:    "createdat created datecreated createddate creationdate createdon timestamp date",
	updated:    "updatedat updated",
	starts:     "startsat starts validsince validfrom",
	expires:    "expiresat expires expirationdate expiration expirydate expiry validuntil",
	status:     "status state",
	disabled:   "disabled banned",
	enabled:    "enabled active",
	deleted:    "deleted",
	redirect:   "redirectstatus",
	query:      "forwardquery forwardparameters",
	path:       "forwardpath",
	maxClicks:  "maxclicks maxvisits clicklimit",
	spent:      "spentclicks",
	fallback:   "fallbackurl expiredurl",
	rules:      "rules",
	password:   "password haspassword passwordprotected",
	restricted: "restriction",
}

// normal keeps a heading's letters and digits, up to any bracket.
func normal(heading string) string {
	heading, _, _ = strings.Cut(heading, "(")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// Columns names the column of some fields, or no column at all.
type Columns map[Field]string

func (chosen Columns) check() error {
	for field := range chosen {
		if headings[field] == "" {
			return fmt.Errorf("--column: %.40q is not a field; use one of %v", field, slices.Sorted(maps.Keys(headings)))
		}
	}
	return nil
}

// match returns the field of each cell of a header, or nil if the row is no header.
func (chosen Columns) match(header []string) []Field {
	fields, names := make([]Field, len(header)), make([]string, len(header))
	for i, heading := range header {
		names[i] = normal(heading)
	}
	give := func(field Field, name string) {
		start, open := strings.CutSuffix(name, "*")
		for i := range names {
			if fields[i] == "" && !slices.Contains(fields, field) && (names[i] == name || (open && strings.HasPrefix(names[i], start))) {
				fields[i] = field
			}
		}
	}
	for field, heading := range chosen {
		// The whole heading tells "Clicks (week)" from "Clicks (total)".
		if i := slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(Trim(cell), heading) }); i >= 0 && heading != "" {
			fields[i] = field
		} else if normal(heading) != "" {
			give(field, normal(heading))
		}
	}
	free := func(field Field) bool { _, given := chosen[field]; return !given }
	for field, known := range headings {
		for name := range strings.FieldsSeq(known) {
			if free(field) {
				give(field, name)
			}
		}
	}
	// YOURLS's plugin writes these. In a campaign's sheet, a source is something else.
	if free(code) && slices.Contains(names, "target") && slices.Contains(names, "hits") {
		give(code, "source")
	}
	for i, name := range names {
		// Without another target, a link is the long one.
		if (name == "link" || name == "links") && free(url) && free(shortURL) && !slices.Contains(fields, url) {
			fields[i] = url
		}
	}
	if !slices.Contains(fields, url) {
		return nil
	}
	return fields
}
