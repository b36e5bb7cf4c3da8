// Package transfer reads links from files and from other shorteners, feeds them
// to an import in batches, and writes exports.
package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"hop/internal/manage"
)

// Row is one entry of a source.
type Row struct {
	// Line is where it starts in a file. For a running shortener it counts the links.
	Line int
	// Records has more than one if the link had several names, and none if it cannot be read.
	Records []manage.Record
	// Fault says why it cannot be read.
	Fault string
	// Notes say what could not be carried over. A record's Restriction needs none.
	Notes []string
	// Results has one for each record, once they have been sent.
	Results []manage.Imported
	// cells is the row as it stood in a table.
	cells []string
	// others has those cells that no field takes.
	others []string
	// moved has, for each new host of Job.Moves, an old one.
	moved map[string]string
}

// Source yields rows. An error ends it.
type Source = iter.Seq2[Row, error]

// IsLink reports whether the row is more than a title, a header or a gap.
func (r Row) IsLink() bool { return len(r.Records) > 0 || r.Fault != "" }

// ShortURL returns that of the row's last name that got one, which is the custom one if there are two.
func (r Row) ShortURL() (shortURL string) {
	for _, result := range r.Results {
		shortURL = cmp.Or(result.ShortURL, shortURL)
	}
	return shortURL
}

// Problems says why the row, or any of its names, was refused.
func (r Row) Problems() (problems []string) {
	if r.Fault != "" {
		return []string{r.Fault}
	}
	for i, result := range r.Results {
		switch host := r.Records[i].Domain; {
		case result.Outcome != manage.Refused:
		case result.Field == "domain" && strings.Contains(result.Detail, manage.NoSuchDomain):
			problems = append(problems, fmt.Sprintf("%.253q %s; add it with `hop domain add %.253[1]s`, or move its links with --map-domain %.253[3]s=HOST",
				host, manage.NoSuchDomain, cmp.Or(r.moved[host], host)))
		case result.Field == "" || result.Field == "url" || result.Field == "code":
			problems = append(problems, result.Detail)
		default:
			problems = append(problems, result.Field+": "+result.Detail)
		}
	}
	return slices.Compact(problems)
}

// Losses says what a link that has been added lacks.
func (r Row) Losses() (losses []string) {
	i := slices.IndexFunc(r.Results, func(result manage.Imported) bool { return result.Outcome == manage.Added })
	if i < 0 {
		return nil
	}
	if record := &r.Records[i]; record.Restriction != "" && !record.Deleted {
		losses = append(losses, fmt.Sprintf("imported disabled, because it had %.200s, which cannot be carried over", record.Restriction))
	}
	return append(losses, r.Notes...)
}

// size is about how many bytes the row takes.
func (r Row) size() (bytes int) {
	for _, cell := range r.cells {
		bytes += len(cell)
	}
	for i := 0; r.cells == nil && i < len(r.Records); i++ {
		text, _ := json.Marshal(r.Records[i]) // what cannot be sent takes no room
		bytes += len(text)
	}
	return bytes * max(len(r.Records), 1)
}
