package click

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

const (
	registerBits = 12
	registers    = 1 << registerBits
	// exactVisitors is how many hashes are kept as they are.
	exactVisitors = 256
)

// visitorSet counts distinct visitor hashes: exactly while they are few, and
// then as a HyperLogLog sketch with a standard error of 1.6%. It is stored as
// the hashes, or as the registers, which their length tells apart.
type visitorSet struct {
	hashes []uint32 // sorted
	sketch *[registers]byte
}

func (s *visitorSet) add(hash uint32) {
	if s.sketch != nil {
		rank := byte(bits.LeadingZeros32(hash<<registerBits|1<<(registerBits-1)) + 1)
		register := &s.sketch[hash>>(32-registerBits)]
		*register = max(*register, rank)
		return
	}
	if i, found := slices.BinarySearch(s.hashes, hash); !found {
		if s.hashes = slices.Insert(s.hashes, i, hash); len(s.hashes) > exactVisitors {
			s.becomeSketch()
		}
	}
}

func (s *visitorSet) becomeSketch() {
	s.sketch = new([registers]byte)
	for _, hash := range s.hashes {
		s.add(hash)
	}
	s.hashes = s.hashes[:0]
}

// merge adds a stored set.
func (s *visitorSet) merge(data []byte) {
	if len(data) != registers {
		for ; len(data) >= 4; data = data[4:] {
			s.add(binary.LittleEndian.Uint32(data))
		}
		return
	}
	if s.sketch == nil {
		s.becomeSketch()
	}
	for i, rank := range data {
		s.sketch[i] = max(s.sketch[i], rank)
	}
}

func (s *visitorSet) appendTo(data []byte) []byte {
	if s.sketch != nil {
		return append(data, s.sketch[:]...)
	}
	for _, hash := range s.hashes {
		data = binary.LittleEndian.AppendUint32(data, hash)
	}
	return data
}

// count uses Otmar Ertl's improved estimator, which needs no table of biases.
func (s *visitorSet) count() float64 {
	if s.sketch == nil {
		return float64(len(s.hashes))
	}
	var ranks [256]int
	for _, rank := range s.sketch {
		ranks[rank]++
	}
	var sum float64
	for rank := 32 - registerBits + 1; rank > 0; rank-- {
		sum = (sum + float64(ranks[rank])) / 2
	}
	// The empty registers weigh in as x + x² + 2x⁴ + 4x⁸ + ... of their share x.
	x := float64(ranks[0]) / registers
	sum += registers * x
	for weight := 1.0; weight < 1<<32; weight *= 2 {
		x *= x
		sum += registers * x * weight
	}
	return registers * registers / (2 * math.Ln2 * sum)
}
