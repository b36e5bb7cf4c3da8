package transfer

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

// remembered is how many distinct rows a job keeps in mind, which bounds its memory.
const remembered = 250_000

// rowKeys identifies the rows that have no name. Keys are stored, so how they are made must not change.
type rowKeys struct {
	repeats map[uint64]uint32
	rows    uint32
}

// of returns the key of the next such row. It goes by what the row says and by how
// many equal ones came before it, so that it survives sorting a sheet or adding to
// it. Once too many rows have been seen for that, it also goes by the row's place.
func (k *rowKeys) of(r *manage.Record, others []string) string {
	tags := strings.Split(strings.ToLower(strings.Join(r.Tags, "\n")), "\n")
	slices.Sort(tags)
	said := []string{r.URL, strings.ToLower(r.Domain), r.Title, strings.Join(tags, "\n")}
	hash := sha256.Sum256([]byte(strings.Join(slices.Concat(said, optionsOf(r), slices.Sorted(slices.Values(others))), "\x00")))
	text, short := base64.RawURLEncoding.EncodeToString(hash[:12]), binary.BigEndian.Uint64(hash[:])
	if k.rows++; k.repeats[short] == 0 && len(k.repeats) >= remembered {
		// Keys in rising order are also the quickest to store.
		return fmt.Sprintf("~%08x%s", k.rows, text)
	}
	k.repeats[short]++
	return fmt.Sprint(text, ".", k.repeats[short])
}

// optionsOf returns what else tells two rows with one target apart. It leaves out
// what changes as a link is used, and the seconds, which a spreadsheet drops.
func optionsOf(r *manage.Record) (options []string) {
	for i, t := range []*time.Time{r.CreatedAt, r.StartsAt, r.ExpiresAt} {
		if t != nil {
			options = append(options, fmt.Sprint("time ", i, t.Unix()/60))
		}
	}
	if r.MaxClicks != nil || r.FallbackURL != "" || len(r.Rules) > 0 {
		options = append(options, writeCount(r.MaxClicks), r.FallbackURL, writeRules(r))
	}
	return options
}

// rehearsal has the names that a dry run would have added, each with a hash of its target.
type rehearsal struct {
	seed  maphash.Seed
	names map[uint64]uint64
}

// check corrects the result for a name that an earlier row has.
func (h *rehearsal) check(r *manage.Record, result *manage.Imported) {
	if result.Outcome != manage.Added || result.ShortURL == "" {
		return
	}
	fold := link.Fold(string(link.AppendUnescaped(nil, []byte(result.ShortURL))))
	exact, alias, spelt := maphash.String(h.seed, result.ShortURL), maphash.String(h.seed, "alias "+fold), maphash.String(h.seed, "spelt "+fold)
	stored := r.URL
	if r.Deleted {
		stored = ""
	} else if parsed, err := (link.Schemes{}).ParseTarget(r.URL); err == nil {
		stored = parsed.URL
	}
	anyCase := r.AnyCase
	if anyCase && r.Code != "" {
		_, err := link.ParseAlias(r.Code)
		anyCase = err == nil
	}
	target, earlier := maphash.String(h.seed, stored)|1, cmp.Or(h.names[exact], h.names[alias])
	switch {
	case earlier == target:
		result.Outcome = manage.Existing
	case earlier != 0 || (anyCase && h.names[spelt] != 0):
		*result = manage.Imported{Outcome: manage.Refused, Field: "code", Detail: result.ShortURL + " is taken by an earlier row"}
	case len(h.names) >= 2*remembered:
	case anyCase:
		h.names[alias] = target
	default:
		h.names[exact], h.names[spelt] = target, target
	}
}
