package click

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"sync/atomic"

	"hop/internal/link"
	"hop/internal/store"
)

// salts holds the secrets under which visitors are hashed, one for each UTC day.
type salts struct {
	// shared has today's and tomorrow's from the database. Having tomorrow's
	// carries the nodes over midnight even if the database is away.
	shared atomic.Pointer[[2]salt]
	// own stands in for a day that shared lacks. It belongs to the enricher.
	own salt
}

type salt struct {
	day    int64
	cipher cipher.Block
}

func dayOf(t link.Time) int64 { return minuteOf(t) / store.Day }

func newSalt(day int64, secret [16]byte) salt {
	c, _ := aes.NewCipher(secret[:]) // fails only for another size
	return salt{day, c}
}

func (s *salts) at(t link.Time) cipher.Block {
	day := dayOf(t)
	if shared := s.shared.Load(); shared != nil && shared[0].day <= day && day <= shared[1].day {
		return shared[day-shared[0].day].cipher
	}
	if s.own.day != day {
		var secret [16]byte
		_, _ = rand.Read(secret[:]) // never fails
		s.own = newSalt(day, secret)
	}
	return s.own.cipher
}

// rotate fetches the current salts and deletes those of past days.
func (s *salts) rotate(ctx context.Context, db *store.Store, now link.Time) error {
	today := dayOf(now)
	if shared := s.shared.Load(); shared != nil && shared[0].day == today {
		return nil
	}
	var fresh [2]salt
	for i := range fresh {
		secret, err := db.Salt(ctx, today+int64(i))
		if err != nil {
			return err
		}
		fresh[i] = newSalt(today+int64(i), secret)
	}
	if err := db.DeleteSalts(ctx, today); err != nil {
		return err
	}
	s.shared.Store(&fresh)
	return nil
}
