package visitor

import (
	"hash/maphash"
	"sync/atomic"
)

// memo remembers results by a hash, of which each has two slots. It is safe for concurrent use.
type memo[T any] [1 << 13]atomic.Pointer[memoEntry[T]]

type memoEntry[T any] struct {
	hash  uint64
	value T
}

func (m *memo[T]) get(hash uint64, compute func() T) T {
	home := hash % uint64(len(m))
	slot := &m[home]
	for _, candidate := range [...]*atomic.Pointer[memoEntry[T]]{&m[home^1], slot} {
		if entry := candidate.Load(); entry == nil {
			slot = candidate
		} else if entry.hash == hash {
			return entry.value
		}
	}
	entry := &memoEntry[T]{hash, compute()}
	slot.Store(entry)
	return entry.value
}

var seed = maphash.MakeSeed()

// Agents is ParseAgent with a memory. The zero value is ready for concurrent use.
type Agents struct{ known memo[Agent] }

// Parse does not allocate for a header that it has seen lately.
func (a *Agents) Parse(header []byte) Agent {
	header = header[:min(len(header), MaxAgent)]
	return a.known.get(maphash.Bytes(seed, header), func() Agent { return ParseAgent(string(header)) })
}
