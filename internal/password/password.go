// Package password makes and checks slow hashes, within a bounded share of the processor.
package password

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"hop/internal/link"
	"hop/internal/pace"
)

// Max is the longest password, in characters.
const Max = 256

// These are OWASP's least for Argon2id. A hash names its own, so they can be raised.
const (
	memoryKiB = 19 << 10
	passes    = 2
	format    = "argon2id %d %d %x %x"
)

const (
	// rest is how much longer than it has worked a slot stays idle.
	rest = 3
	// patience is how long a request waits for a slot.
	patience = 8 * time.Second
)

// Hasher takes at most an eighth of the machine, or a quarter of its only core.
// It is safe for concurrent use.
type Hasher struct {
	slots chan struct{}
	// proven has, for a slow hash, a quick one of the password that was found to
	// fit it. So a crowd with the right password costs one slow hash.
	proven *otter.Cache[string, [sha256.Size]byte]
	secret string
}

// NewHasher returns a Hasher with a share of its own.
func NewHasher() *Hasher {
	return &Hasher{
		slots: make(chan struct{}, max(pace.Cores()/2, 1)), secret: rand.Text(),
		proven: otter.Must(&otter.Options[string, [sha256.Size]byte]{MaximumSize: 1 << 12}),
	}
}

// acquire takes a slot.
func (h *Hasher) acquire(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case h.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return &link.Error{Kind: link.RateLimited, RetryAfter: time.Second, Detail: "too many passwords are being worked on; try again shortly"}
	}
}

// work runs a job in its caller's slot, and gives that back after a rest.
func (h *Hasher) work(job func()) {
	defer pace.Aside()()
	start := time.Now()
	job()
	time.AfterFunc(rest*time.Since(start), func() { <-h.slots })
}

// derive uses up its caller's slot. Keyboards differ in how they compose
// accents, so passwords are compared in one normal form.
func (h *Hasher) derive(password string, salt []byte, memory, passes uint32) (key []byte) {
	h.work(func() { key = argon2.IDKey(norm.NFKC.Bytes([]byte(password)), salt, passes, memory, 1, sha256.Size) })
	return key
}

// Hash returns what is stored of a password. The salt is made from seed, which
// must differ from one password to the next, or at random if that is empty.
func (h *Hasher) Hash(ctx context.Context, password, seed string) (string, error) {
	if err := h.acquire(ctx); err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(cmp.Or(seed, rand.Text())))
	salt := sum[:16]
	return fmt.Sprintf(format, memoryKiB, passes, salt, h.derive(password, salt, memoryKiB, passes)), nil
}

// IsHash reports whether a text is a hash that costs no more to check than those of Hash.
func IsHash(text string) bool {
	var memory, rounds uint32
	var salt, key []byte
	_, err := fmt.Sscanf(text, format, &memory, &rounds, &salt, &key)
	return err == nil && text == fmt.Sprintf(format, memory, rounds, salt, key) &&
		memory <= memoryKiB && rounds > 0 && rounds <= passes && len(salt) <= sha256.Size && len(key) == sha256.Size
}

// Nobody is a hash that no password fits, for taking as long over an unknown account.
var Nobody = fmt.Sprintf(format, memoryKiB, passes, "nobody", "nobody")

// Check reports whether a password fits a hash. It always takes a slow hash's time.
func (h *Hasher) Check(ctx context.Context, hash, password string) (bool, error) {
	if err := h.acquire(ctx); err != nil {
		return false, err
	}
	return h.fits(hash, password)
}

// fits gives back its caller's slot.
func (h *Hasher) fits(hash, password string) (bool, error) {
	var memory, passes uint32
	var salt, key []byte
	if _, err := fmt.Sscanf(hash, format, &memory, &passes, &salt, &key); err != nil {
		<-h.slots
		return false, fmt.Errorf("a password's hash is damaged: %w", err)
	}
	return subtle.ConstantTimeCompare(h.derive(password, salt, memory, passes), key) == 1, nil
}

// Verify is Check for a password that many people share.
func (h *Hasher) Verify(ctx context.Context, hash, password string) (bool, error) {
	quick := sha256.Sum256([]byte(h.secret + hash + norm.NFKC.String(password)))
	proven, known := h.proven.GetIfPresent(hash)
	if !known {
		if err := h.acquire(ctx); err != nil {
			return false, err
		}
		// Whoever had the slot before may have proved it.
		if proven, known = h.proven.GetIfPresent(hash); !known {
			right, err := h.fits(hash, password)
			if right {
				h.proven.Set(hash, quick)
			}
			return right, err
		}
		<-h.slots
	}
	return subtle.ConstantTimeCompare(proven[:], quick[:]) == 1, nil
}
