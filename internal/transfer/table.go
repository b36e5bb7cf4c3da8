package transfer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

// table is the layout of a file of rows and columns.
type table struct {
	// delimiter is empty if there is only one column.
	delimiter string
	// headerLine is 0 for a bare list of URLs.
	headerLine int
	header     []string
	fields     []Field
	dates      dateReader
}

// isLink reports whether a row is more than a title, a header or a gap.
func (t *table) isLink(row Row) bool {
	sameText := func(a, b string) bool { return Trim(a) == Trim(b) }
	return row.Line > t.headerLine && (row.Fault != "" ||
		(slices.ContainsFunc(row.cells, func(cell string) bool { return Trim(cell) != "" }) && !slices.EqualFunc(row.cells, t.header, sameText)))
}

// entry is a row on its way to being records.
type entry struct {
	manage.Record
	// custom has further short links to the same target.
	custom []string
	// others has the cells that no field takes.
	others []string
}

// read gives a row its Records, or a Fault.
func (t *table) read(row *Row) {
	var e entry
	for i, cell := range row.cells {
		switch cell = fromText(Trim(cell)); {
		case cell == "" || (i < len(t.fields) && t.fields[i].lacks(cell)):
		case i >= len(t.fields):
			row.Fault = fmt.Sprintf("this row has more cells than the header's %d; put quotes around a cell with %q in it", len(t.fields), t.delimiter)
			return
		case t.fields[i] == "":
			e.others = append(e.others, cell)
		default:
			if err := t.set(&e, t.fields[i], cell); err != nil {
				row.Fault = fmt.Sprintf("%s: %v", Trim(t.header[i]), err)
				return
			}
		}
	}
	if e.MaxClicks != nil && !slices.Contains(t.fields, spent) {
		// Or a link that has run out would start again.
		e.SpentClicks = min(e.Clicks, *e.MaxClicks)
	}
	row.Notes = e.settleName()
	row.Records, row.others = e.records(), e.others
}

// lacks reports whether a cell of this field only says that there is no value.
func (f Field) lacks(cell string) bool {
	switch f {
	case "", url, code, title, tags:
		return false
	case alias:
		// A word such as "na" can be meant.
		return isNothing(cell) && strings.ContainsAny(cell, `/\-–—`)
	default:
		return isNothing(cell)
	}
}

func (t *table) set(e *entry, field Field, cell string) (err error) {
	var date **time.Time
	var flag *bool
	switch field {
	case url:
		e.URL, err = readTarget(cell)
	case shortURL:
		e.ShortURL = cell
	case customURL:
		e.custom = strings.FieldsFunc(strings.Join(readTags(cell), " "), func(r rune) bool { return strings.ContainsRune(tagSeparators+" ", r) })
	case domain:
		// Shlink writes DEFAULT.
		if cell != "DEFAULT" {
			e.Domain = cell
		}
	case code, alias:
		if e.Code == "" || field == alias {
			e.Code, e.AnyCase = cell, e.AnyCase || field == alias
		}
	case title:
		e.Title = cell
	case tags:
		e.Tags = readTags(cell)
	case clicks:
		e.Clicks, err = readCount(cell)
	case spent:
		e.SpentClicks, err = readCount(cell)
	case maxClicks:
		var n int64
		if n, err = readCount(cell); n != 0 {
			e.MaxClicks = &n
		}
	case redirect:
		var n int64
		n, err = readCount(cell)
		e.RedirectStatus = int(n)
	case created:
		date = &e.CreatedAt
	case updated:
		date = &e.UpdatedAt
	case starts:
		date = &e.StartsAt
	case expires:
		date = &e.ExpiresAt
	case anyCase:
		flag = &e.AnyCase
	case disabled, enabled:
		flag = &e.Disabled
	case deleted:
		flag = &e.Deleted
	case query:
		flag = &e.ForwardQuery
	case path:
		flag = &e.ForwardPath
	case status:
		e.setStatus(strings.ToLower(cell))
	case fallback:
		e.FallbackURL, err = readTarget(cell)
	case rules:
		if decodeStrictly(cell, &e.Rules) != nil {
			return errors.New("this is not a JSON list of hop's rules")
		}
	case password:
		if has, notFlag := readFlag(cell); has || notFlag != nil {
			e.Restriction = manage.HasPassword
		}
	case restricted:
		e.Restriction = cell
	}
	if date != nil {
		*date, err = t.dates.read(cell)
	} else if flag != nil {
		var set bool
		set, err = readFlag(cell)
		*flag = *flag || set != (field == enabled)
	}
	return err
}

// setStatus leaves a link active for any other word, such as archived.
func (e *entry) setStatus(word string) {
	switch word {
	case "deleted", "removed", "trashed":
		e.Deleted = true
	case "disabled", "inactive", "paused", "deactivated", "off":
		e.Disabled = true
	case "banned", "blocked", "suspended", "expired", "exhausted":
		e.Restriction = cmp.Or(e.Restriction, "the status "+word)
	}
}

// settleName chooses between a code and a short link, and says if that loses a name.
func (e *entry) settleName() (notes []string) {
	if strings.Contains(e.Code, "://") && e.ShortURL == "" {
		e.ShortURL, e.Code = e.Code, ""
	}
	host, path := link.SplitShortURL(e.ShortURL)
	e.Domain = cmp.Or(host, e.Domain)
	name := strings.TrimRight(string(link.AppendUnescaped(nil, []byte(path))), "/")
	// A spreadsheet turns the code 007 into 7, but leaves the short link alone.
	if e.ShortURL != "" && e.Code != "" && !strings.HasSuffix(name, "/"+strings.Trim(e.Code, "/")) {
		notes, e.Code = []string{fmt.Sprintf("imported as %.200s, and not as %.40q", e.ShortURL, e.Code)}, ""
	}
	return notes
}

// records returns one record for each name. The first has the clicks.
func (e *entry) records() []manage.Record {
	records := []manage.Record{e.Record}
	for _, custom := range e.custom {
		host, _ := link.SplitShortURL(custom)
		r := e.Record
		r.ShortURL, r.Domain, r.Code, r.Clicks = custom, cmp.Or(host, e.Domain), "", 0
		if first := records[0]; first.ShortURL == "" && first.Code == "" {
			r.Clicks, records = e.Clicks, nil
		}
		if custom != e.ShortURL {
			records = append(records, r)
		}
	}
	return records
}

// decodeStrictly refuses a field that it does not know, which could be a restriction.
func decodeStrictly[T any](text string, into *T) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if Trim(text[decoder.InputOffset():]) != "" {
		return errors.New("there is more after its end")
	}
	return nil
}
