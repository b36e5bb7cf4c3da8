package store

import (
	"context"
	"crypto/sha256"

	"hop/internal/link"
)

// rulingsCounter hands out Seq. Its row is locked until the commit, so Seq follows the commits.
const rulingsCounter = "rulings"

const rulingColumns = `source, subject, verdict, reason, at, seq`

// hashOf stands in for a text that may be too long for an index.
func hashOf(text string) []byte {
	hash := sha256.Sum256([]byte(text))
	return hash[:16]
}

func (s *Store) rulings(ctx context.Context, where string, values ...any) ([]link.Ruling, error) {
	return list(ctx, s.readers, `SELECT `+rulingColumns+` FROM rulings WHERE `+where, func(r *link.Ruling) args {
		return args{(*string)(&r.Source), &r.Subject, (*string)(&r.Verdict), &r.Reason, (*int64)(&r.At), &r.Seq}
	}, values)
}

// Rule stores rulings, each in place of its source's earlier one on the subject.
// An administrator's verdict closes the reports on its target.
func (s *Store) Rule(ctx context.Context, rulings ...link.Ruling) error {
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		seq, err := t.lease(ctx, rulingsCounter, int64(len(rulings)))
		if err != nil {
			return err
		}
		var reviewed []args
		_, err = t.execEach(ctx, `
			INSERT INTO rulings (hash, `+rulingColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (hash, source) DO UPDATE SET verdict = $4, reason = $5, at = $6, seq = $7`,
			listsOf(rulings, func(r link.Ruling) args {
				if seq++; r.Source == link.ByAdmin && r.Verdict != "" {
					reviewed = append(reviewed, args{hashOf(r.Subject)})
				}
				return args{hashOf(r.Subject), string(r.Source), r.Subject, string(r.Verdict), r.Reason, int64(r.At), seq}
			}))
		if err == nil {
			_, err = t.execEach(ctx, `DELETE FROM reports WHERE target_hash = $1`, reviewed)
		}
		return err
	})
}

// RulingsAfter returns some of the rulings after a Seq, in order, and the latest Seq.
func (s *Store) RulingsAfter(ctx context.Context, seq int64) (rulings []link.Ruling, latest int64, err error) {
	err = run(ctx, s.readers, loose, func(c session) error {
		_, err := queryRow(ctx, c, `SELECT next FROM counters WHERE name = $1`, args{rulingsCounter}, &latest)
		return err
	})
	if err == nil && latest > seq {
		rulings, err = s.rulings(ctx, `seq > $1 ORDER BY seq LIMIT 2000`, seq)
	}
	return rulings, latest, err
}

// RulingsOn returns the rulings that stand on a subject.
func (s *Store) RulingsOn(ctx context.Context, subject string) ([]link.Ruling, error) {
	return s.rulings(ctx, `hash = $1 AND verdict <> '' ORDER BY seq DESC`, hashOf(subject))
}

// RulingsBy returns a source's rulings that stand, from a Seq down.
func (s *Store) RulingsBy(ctx context.Context, source link.Source, seq int64, limit int) ([]link.Ruling, error) {
	return s.rulings(ctx, `source = $1 AND verdict <> '' AND seq <= $2 ORDER BY seq DESC LIMIT $3`, string(source), seq, int64(limit))
}
