// Package mint hands out codes and ids that are unique by construction. A node
// leases blocks of numbers from a counter in the database, and turns each into
// a code with a keyed permutation. Numbers that a stopped node held are never
// used.
package mint

import (
	"context"
	"sync"

	"hop/internal/link"
)

// The range of code lengths.
const (
	MinLength = 5
	MaxLength = 10
)

const (
	idBlock = 1 << 14
	// Only one number in link.Slices gives a code of the region's slice.
	codeBlock = 1 << 12 * link.Slices
)

// Key is the installation's secret for the permutation.
type Key [16]byte

// Minter mints for one region. It is safe for concurrent use.
type Minter struct {
	lease  Leaser
	key    Key
	region int

	mu      sync.Mutex // guards what follows; never held while waiting for a lease
	ids     *sequence
	numbers *sequence
	codes   *permutation
	buffer  []byte
}

// New returns a Minter of codes with at least the given length.
func New(lease Leaser, key Key, region, length int) *Minter {
	m := &Minter{lease: lease, key: key, region: region}
	m.ids = newSequence(lease, idCounter(region), idBlock)
	m.useLength(length)
	return m
}

func (m *Minter) useLength(length int) {
	m.codes = newPermutation(m.key, length)
	m.numbers = newSequence(m.lease, codeCounter(m.region, length), codeBlock)
}

// ID returns an id that no region has handed out before.
func (m *Minter) ID(ctx context.Context) (link.ID, error) {
	for {
		m.mu.Lock()
		n, pending := m.ids.take()
		m.mu.Unlock()
		if pending == nil {
			// The lowest ids belong to what exists from the start.
			return (n+1)*link.Slices + int64(m.region), nil
		}
		if err := pending.wait(ctx); err != nil {
			return 0, err
		}
	}
}

// Code returns a code that has not been minted before. While it holds numbers
// it succeeds even if ctx has ended.
func (m *Minter) Code(ctx context.Context) (string, error) {
	for {
		code, pending, err := m.nextCode()
		if pending == nil {
			return code, err
		}
		if err := pending.wait(ctx); err != nil {
			return "", err
		}
	}
}

// nextCode skips numbers until one gives a fit code in the region's slice.
// Every region walks the same permutation and keeps a different part of it.
func (m *Minter) nextCode() (string, *reserve, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		n, pending := m.numbers.take()
		if pending != nil {
			return "", pending, nil
		}
		length := m.codes.length
		if uint64(n) >= m.codes.size() {
			if length == MaxLength {
				return "", nil, link.Errorf(link.Unavailable, "", "every code of this region is used up; choose an alias")
			}
			m.useLength(length + 1)
			continue
		}
		m.buffer = m.codes.appendCode(m.buffer[:0], uint64(n))
		m.buffer = link.AppendFold(m.buffer, m.buffer)
		code, fold := m.buffer[:length], m.buffer[length:]
		if link.Slice(fold) == m.region && link.FitCode(string(fold)) {
			return string(code), nil, nil
		}
	}
}
