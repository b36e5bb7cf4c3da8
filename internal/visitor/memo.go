package visitor

import (
	"hash/maphash"
	"sync/atomic"
)

// memo remembers results by a hash, of which each has one slot. It is safe for concurrent use.
type memo[T any] [1 << 13]atomic.Pointer[memoEntry[T]]

type memoEntry[T any] struct {
	hash  uint64
	value T
}

func (m *memo[T]) get(hash uint64, compute func() T) T {
	slot := &m[hash%uint64(len(m))]
	entry := slot.Load()
	if entry == nil || entry.hash != hash {
		entry = &memoEntry[T]{hash, compute()}
		slot.Store(entry)
	}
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
