package transfer

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"hop/internal/manage"
)

// Format is a kind of export.
type Format struct {
	// Name is also the ending of its files.
	Name, MediaType string
	// Start returns a function that writes each page of records.
	Start func(io.Writer) func([]manage.Record) error
}

// Formats has each Format by its name.
var Formats = map[string]Format{
	"csv":   {"csv", "text/csv; charset=utf-8", startCSV},
	"jsonl": {"jsonl", "application/jsonl", startJSONLines},
}

func startJSONLines(w io.Writer) func([]manage.Record) error {
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return func(records []manage.Record) error {
		for i := range records {
			if err := encoder.Encode(&records[i]); err != nil {
				return err
			}
		}
		return out.Flush()
	}
}

// exported is the columns of a CSV export.
var exported = []struct {
	heading string
	cell    func(*manage.Record) string
}{
	{"shortUrl", func(r *manage.Record) string { return r.ShortURL }},
	{"url", func(r *manage.Record) string { return r.URL }},
	{"title", func(r *manage.Record) string { return r.Title }},
	{"tags", func(r *manage.Record) string { return writeTags(r.Tags) }},
	{"clicks", func(r *manage.Record) string { return strconv.FormatInt(r.Clicks, 10) }},
	{"createdAt", func(r *manage.Record) string { return writeTime(r.CreatedAt) }},
	{"updatedAt", func(r *manage.Record) string { return writeTime(r.UpdatedAt) }},
	{"domain", func(r *manage.Record) string { return r.Domain }},
	{"code", func(r *manage.Record) string { return r.Code }},
	{"anyCase", func(r *manage.Record) string { return strconv.FormatBool(r.AnyCase) }},
	{"disabled", func(r *manage.Record) string { return strconv.FormatBool(r.Disabled) }},
	{"startsAt", func(r *manage.Record) string { return writeTime(r.StartsAt) }},
	{"expiresAt", func(r *manage.Record) string { return writeTime(r.ExpiresAt) }},
	{"redirectStatus", func(r *manage.Record) string { return strconv.Itoa(r.RedirectStatus) }},
	{"forwardQuery", func(r *manage.Record) string { return strconv.FormatBool(r.ForwardQuery) }},
	{"forwardPath", func(r *manage.Record) string { return strconv.FormatBool(r.ForwardPath) }},
	{"maxClicks", func(r *manage.Record) string { return writeCount(r.MaxClicks) }},
	{"spentClicks", func(r *manage.Record) string { return writeCount(&r.SpentClicks) }},
	{"fallbackUrl", func(r *manage.Record) string { return r.FallbackURL }},
	{"rules", writeRules},
	{"restriction", func(r *manage.Record) string {
		if r.PasswordHash != "" {
			return cmp.Or(r.Restriction, manage.HasPassword)
		}
		return r.Restriction
	}},
}

// startCSV leaves out deleted links, and the hashes of passwords.
func startCSV(w io.Writer) func([]manage.Record) error {
	// With the mark, a spreadsheet knows the encoding. A failure is kept for out.Error.
	buffer := bufio.NewWriterSize(w, 64<<10)
	_, _ = buffer.WriteString(byteOrderMark)
	out, cells := csv.NewWriter(buffer), make([]string, len(exported))
	for i, column := range exported {
		cells[i] = column.heading
	}
	_ = out.Write(cells)
	return func(records []manage.Record) error {
		for n := range records {
			if r := &records[n]; !r.Deleted {
				for i, column := range exported {
					cells[i] = AsText(column.cell(r))
				}
				_ = out.Write(cells)
			}
		}
		out.Flush()
		return out.Error()
	}
}

func writeTime(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func writeCount(n *int64) string {
	if n == nil || *n == 0 {
		return ""
	}
	return strconv.FormatInt(*n, 10)
}

func writeRules(r *manage.Record) string {
	if len(r.Rules) == 0 {
		return ""
	}
	text, _ := json.Marshal(r.Rules) // they have been stored as JSON
	return string(text)
}
