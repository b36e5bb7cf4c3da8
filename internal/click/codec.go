package click

import (
	"encoding/binary"
	"errors"

	"hop/internal/link"
	"hop/internal/pace"
)

// The first byte of stored data says what follows.
const (
	sheetWithVisitors byte = 1 + iota
	sheetWithoutVisitors
	tallyFormat
	batchFormat
)

var errDamaged = errors.New("stored clicks are damaged")

// reader reads varints and byte strings. Past the end it returns zeros, and
// remembers the failure for err.
type reader struct {
	data   []byte
	failed bool
}

func (r *reader) fail() { r.data, r.failed = nil, true }

func (r *reader) more() bool { return len(r.data) > 0 }

func (r *reader) err() error {
	if r.failed {
		return errDamaged
	}
	return nil
}

func (r *reader) number() int64 {
	if len(r.data) > 0 && r.data[0] < 0x80 {
		n := r.data[0]
		r.data = r.data[1:]
		return int64(n)
	}
	n, size := binary.Uvarint(r.data)
	if size <= 0 || int64(n) < 0 {
		r.fail()
		return 0
	}
	r.data = r.data[size:]
	return int64(n)
}

// count reads a number of clicks, and refuses one so large that sums could overflow.
func (r *reader) count() int64 {
	n := r.number()
	if n > 1<<44 {
		r.fail()
		return 0
	}
	return n
}

func (r *reader) take(n int64) []byte {
	if n > int64(len(r.data)) {
		r.fail()
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) bytes() []byte { return r.take(r.number()) }

// value reads a key.
func (r *reader) value(v *values) value {
	key := r.bytes()
	if len(key) == 0 || dimension(key[0]) >= dimensions {
		r.fail()
		return 0
	}
	return v.byKey(key)
}

func appendNumber(data []byte, n int64) []byte { return binary.AppendUvarint(data, uint64(n)) }

func appendBytes[T string | []byte](data []byte, b T) []byte {
	return append(appendNumber(data, int64(len(b))), b...)
}

// sheets reads and writes lists of clicks. A sheet is its format byte, the
// number of dimensions, and then for each click:
//
//   - a varint of the milliseconds since the click before, shifted left by two,
//     with the sign in bit 1 and "robot" in bit 0;
//   - for a person, four bytes of visitor, if the format has them;
//   - for each dimension the number of its value, counted from 1 in the order of
//     first use within the sheet. The first use is followed by the key.
type sheets struct {
	*values
	pacer *pace.Pacer
	// local holds each value's number in the sheet being written, and used the
	// values of the current sheet, by their number in it.
	local []int64
	used  []value
	// decoded and sorted are room for the clicks of a batch or a fold.
	decoded, sorted []click
}

func newSheets(pacer *pace.Pacer) *sheets { return &sheets{values: newValues(), pacer: pacer} }

// reset forgets all values but keeps the memory. Fresh memory of this size would
// cost more in page faults and collections than the work that is done in it.
func (s *sheets) reset() {
	clear(s.ids)
	clear(s.keys)
	s.keys, s.local, s.width = s.keys[:1], s.local[:0], 0
}

func (s *sheets) encode(format byte, clicks []click) []byte {
	s.local = append(s.local, make([]int64, len(s.keys)-len(s.local))...)
	s.used = s.used[:0]
	width := max(s.width, target+1)
	data := append(make([]byte, 0, 64+14*len(clicks)), format, byte(width))
	var last link.Time
	for i := range clicks {
		c := &clicks[i]
		head := int64(c.at-last) << 2
		if head < 0 {
			head = -head | 2
		}
		if c.bot {
			head |= 1
		}
		data, last = appendNumber(data, head), c.at
		if format == sheetWithVisitors && !c.bot {
			data = binary.LittleEndian.AppendUint32(data, c.visitor)
		}
		for _, id := range c.values[:width] {
			if id == 0 || s.local[id] != 0 {
				data = appendNumber(data, s.local[id])
				continue
			}
			s.used = append(s.used, id)
			s.local[id] = int64(len(s.used))
			data = appendBytes(appendNumber(data, s.local[id]), s.keys[id])
		}
		s.pacer.Tick(i)
	}
	for _, id := range s.used {
		s.local[id] = 0
	}
	return data
}

// decode appends a sheet's clicks.
func (s *sheets) decode(clicks []click, data []byte) ([]click, error) {
	if len(data) < 2 || (data[0] != sheetWithVisitors && data[0] != sheetWithoutVisitors) || dimension(data[1]) > dimensions {
		return clicks, errDamaged
	}
	r := reader{data: data[2:]}
	s.used = append(s.used[:0], 0)
	var at link.Time
	for r.more() {
		head := r.number()
		if head&2 == 0 {
			at += link.Time(head >> 2)
		} else {
			at -= link.Time(head >> 2)
		}
		if at < 0 {
			return clicks, errDamaged
		}
		c := click{at: at, bot: head&1 != 0}
		if data[0] == sheetWithVisitors && !c.bot {
			if visitor := r.take(4); visitor != nil {
				c.visitor = binary.LittleEndian.Uint32(visitor)
			}
		}
		for d := range data[1] {
			n := r.number()
			if n == int64(len(s.used)) {
				s.used = append(s.used, r.value(s.values))
			}
			if n >= int64(len(s.used)) {
				return clicks, errDamaged
			}
			c.values[d] = s.used[n]
		}
		clicks = append(clicks, c)
		s.pacer.Tick(len(clicks))
	}
	return clicks, r.err()
}
