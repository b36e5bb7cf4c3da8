package store

import (
	"context"
	"crypto/sha256"

	"hop/internal/link"
)

const rulingColumns = `source, subject, verdict, reason, at, seq`

// overruled is true of a row for which another region has a later one.
const overruled = `EXISTS (SELECT 1 FROM rulings later WHERE later.hash = rulings.hash AND later.source = rulings.source AND later.seq > rulings.seq)`

// rulingsPage is how many rulings of a region are read at once.
const rulingsPage = 2000

// seqOf keeps the values of the regions' clocks apart.
func seqOf(value int64, region int) int64 { return value*link.Slices + int64(region) }

// hashOf stands in for a text that may be too long for an index.
func hashOf(text string) []byte {
	hash := sha256.Sum256([]byte(text))
	return hash[:16]
}

func (s *Store) rulings(ctx context.Context, where string, values ...any) ([]link.Ruling, error) {
	return list(ctx, s.readers, `SELECT `+rulingColumns+` FROM rulings WHERE NOT `+overruled+` AND `+where, rulingFields, values)
}

func rulingFields(r *link.Ruling) args {
	return args{(*string)(&r.Source), &r.Subject, (*string)(&r.Verdict), &r.Reason, (*int64)(&r.At), &r.Seq}
}

// Rule stores rulings, each in place of its source's earlier one on the subject.
// An administrator's verdict closes the reports on its target.
func (s *Store) Rule(ctx context.Context, rulings ...link.Ruling) error {
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		value, err := tick(ctx, t, rulingsClock, t.region, int64(len(rulings)))
		if value -= int64(len(rulings)); err != nil {
			return err
		}
		var reviewed []args
		_, err = t.execEach(ctx, `
			INSERT INTO rulings (hash, `+rulingColumns+`, region) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (hash, source, region) DO UPDATE SET verdict = $4, reason = $5, at = $6, seq = $7`,
			listsOf(rulings, func(r link.Ruling) args {
				if value++; r.Source == link.ByAdmin && r.Verdict != "" {
					reviewed = append(reviewed, args{hashOf(r.Subject)})
				}
				return args{hashOf(r.Subject), string(r.Source), r.Subject, string(r.Verdict), r.Reason, int64(r.At), seqOf(value, t.region), int64(t.region)}
			}))
		if err == nil {
			_, err = t.execEach(ctx, `DELETE FROM reports WHERE target_hash = $1`, reviewed)
		}
		return err
	})
}

// RulingsAfter returns some of the rulings that follow a place, in the order in which to apply
// them, and the place after them. It returns link.ErrBehind if the database has lost some before it.
func (s *Store) RulingsAfter(ctx context.Context, after link.Progress) (rulings []link.Ruling, next link.Progress, err error) {
	err = run(ctx, s.readers, loose, func(c session) (err error) {
		next, err = readClock(ctx, c, rulingsClock)
		for region := 0; err == nil && region < len(next); region++ {
			if next[region] < after[region] {
				return link.ErrBehind
			} else if next[region] == after[region] {
				continue
			}
			read, values := 0, args{int64(region), seqOf(after[region], region), seqOf(next[region], region), int64(rulingsPage)}
			err = c.queryEach(ctx, `SELECT `+overruled+`, `+rulingColumns+` FROM rulings WHERE region = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4`,
				[]args{values}, func(_ int, row row) error {
					var r link.Ruling
					var skip bool
					err := row.Scan(append(args{&skip}, rulingFields(&r)...)...)
					if read++; read == rulingsPage {
						next[region] = r.Seq / link.Slices
					}
					if !skip {
						rulings = append(rulings, r)
					}
					return err
				})
		}
		return err
	})
	return rulings, next, err
}

// RulingsOn returns the rulings that stand on a subject.
func (s *Store) RulingsOn(ctx context.Context, subject string) ([]link.Ruling, error) {
	return s.rulings(ctx, `hash = $1 AND verdict <> '' ORDER BY seq DESC`, hashOf(subject))
}

// RulingsBy returns a source's rulings that stand, from a Seq down.
func (s *Store) RulingsBy(ctx context.Context, source link.Source, seq int64, limit int) ([]link.Ruling, error) {
	return s.rulings(ctx, `source = $1 AND verdict <> '' AND seq <= $2 ORDER BY seq DESC LIMIT $3`, string(source), seq, int64(limit))
}
