package click

import (
	"encoding/binary"
	"hash/crc32"

	"hop/internal/link"
	"hop/internal/store"
)

// unknownPart is the part of a batch that holds requests for unknown names.
// It is rolled up, but not journaled.
const unknownPart = parts

// batch is the clicks of about a second. It is stored as the format byte, the
// spool, the sequence number, then part, number of clicks and sheet for each
// part with clicks, and last a CRC-32 of all that.
type batch struct {
	id      store.BatchID
	entries []store.JournalEntry
}

func (b batch) encode() []byte {
	size := 32
	for _, e := range b.entries {
		size += 16 + len(e.Data)
	}
	data := appendNumber(appendNumber(append(make([]byte, 0, size), batchFormat), b.id.Spool), b.id.Sequence)
	for _, e := range b.entries {
		data = appendBytes(appendNumber(appendNumber(data, e.Part), e.Clicks), e.Data)
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func parseBatch(data []byte) (b batch, err error) {
	end := len(data) - crc32.Size
	if end < 1 || data[0] != batchFormat || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return b, errDamaged
	}
	r := reader{data: data[1:end]}
	b.id = store.BatchID{Spool: r.number(), Sequence: r.number()}
	for r.more() {
		b.entries = append(b.entries, store.JournalEntry{Part: r.number(), Clicks: r.number(), Data: r.bytes()})
	}
	return b, r.err()
}

// draft is a batch that is being collected.
type draft struct {
	*sheets
	parts [parts + 1][]click
	// clicks counts those on links, and since is the time of the first entry of any kind.
	clicks int64
	since  link.Time
}

func (d *draft) add(part int64, c click) {
	d.parts[part] = append(d.parts[part], c)
	if part != unknownPart {
		d.clicks++
	}
	if d.since == 0 {
		d.since = c.at
	}
}

// cut encodes the clicks and starts over.
func (d *draft) cut() (entries []store.JournalEntry) {
	for part, clicks := range d.parts {
		if len(clicks) > 0 {
			entries = append(entries, store.JournalEntry{Part: int64(part), Clicks: int64(len(clicks)), Data: d.encode(sheetWithVisitors, clicks)})
			d.pacer.Step()
		}
		// A part keeps its memory only while it goes on needing it.
		if d.parts[part] = clicks[:0]; len(clicks) < cap(clicks)/4 {
			d.parts[part] = nil
		}
	}
	d.reset()
	d.clicks, d.since = 0, 0
	return entries
}
