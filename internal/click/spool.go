package click

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"hop/internal/datadir"
	"hop/internal/link"
	"hop/internal/store"
)

// blockSize is the unit in which a file takes up the disk.
const blockSize = 4096

var errSpoolFull = errors.New("the spool is full; raise --spool-size to ride out longer outages")

// spool keeps each batch in a file until it is known to be applied. One
// goroutine adds batches, and one other removes them.
type spool struct {
	dir      string
	maxBytes int64
	// next has a new spool id at each start, so that a copied or restored
	// folder cannot give a new batch the id of an old one.
	next  store.BatchID
	added chan struct{}

	mu    sync.Mutex // guards what follows
	files []spooled  // those of one spool id in the order of their sequence
	bytes int64
	// sent has the queue's id for each batch that has been sent there.
	sent map[store.BatchID]string
}

// spooled is a batch on disk. All but its size is in the file's name.
type spooled struct {
	store.BatchID
	since  link.Time
	clicks int64
	size   int64
}

const spooledName = "%x-%d-%d-%d.clicks"

func (s *spool) path(f spooled) string {
	return filepath.Join(s.dir, fmt.Sprintf(spooledName, f.Spool, f.Sequence, f.since, f.clicks))
}

func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

func openSpool(dir string, maxBytes int64) (*spool, error) {
	s := &spool{dir: dir, maxBytes: maxBytes, next: store.BatchID{Spool: rand.Int64()}, added: make(chan struct{}, 1), sent: map[store.BatchID]string{}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".tmp") {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
			continue
		}
		var f spooled
		_, _ = fmt.Sscanf(entry.Name(), spooledName, &f.Spool, &f.Sequence, &f.since, &f.clicks)
		if info, err := entry.Info(); err == nil && filepath.Base(s.path(f)) == entry.Name() {
			f.size = onDisk(info.Size())
			s.files, s.bytes = append(s.files, f), s.bytes+f.size
		}
	}
	slices.SortFunc(s.files, func(a, b spooled) int {
		return cmp.Or(cmp.Compare(a.Spool, b.Spool), cmp.Compare(a.Sequence, b.Sequence))
	})
	return s, nil
}

func (s *spool) add(entries []store.JournalEntry, clicks int64, since link.Time) error {
	s.next.Sequence++
	data := batch{s.next, entries}.encode()
	f := spooled{s.next, since, clicks, onDisk(int64(len(data)))}
	if s.size()+f.size > s.maxBytes {
		return errSpoolFull
	}
	if err := datadir.WriteFile(s.path(f), data); err != nil {
		return err
	}
	s.mu.Lock()
	s.files, s.bytes = append(s.files, f), s.bytes+f.size
	s.mu.Unlock()
	select {
	case s.added <- struct{}{}:
	default:
	}
	return nil
}

// first returns up to n batches from the front. The very first has the lowest
// sequence number held with its spool id, and so is its own floor.
func (s *spool) first(n int) []spooled {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.files[:min(n, len(s.files))])
}

// firstUnsent also returns the lowest sequence number held with the batch's spool id.
func (s *spool) firstUnsent() (f spooled, floor int64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Batches are sent in order, so the sent ones are at the front.
	if len(s.sent) == len(s.files) {
		return f, 0, false
	}
	f = s.files[len(s.sent)]
	return f, s.files[slices.IndexFunc(s.files, func(other spooled) bool { return other.Spool == f.Spool })].Sequence, true
}

// markSent reports false if the batch has been removed meanwhile.
func (s *spool) markSent(f spooled, id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := len(s.sent) < len(s.files) && s.files[len(s.sent)] == f
	if held {
		s.sent[f.BatchID] = id
	}
	return held
}

// remove forgets a batch, and returns its id in the queue if it has one. If its
// file stays, it is replayed at the next start, to no effect.
func (s *spool) remove(f spooled) (sent string) {
	_ = os.Remove(s.path(f))
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.files, f); i >= 0 {
		// It is at or near the front, so the few before it move up.
		copy(s.files[1:], s.files[:i])
		s.files, s.bytes = s.files[1:], s.bytes-f.size
	}
	sent = s.sent[f.BatchID]
	delete(s.sent, f.BatchID)
	return sent
}

func (s *spool) size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bytes
}

// oldest returns the time of the oldest click, or zero.
func (s *spool) oldest() link.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.files) == 0 {
		return 0
	}
	return slices.MinFunc(s.files, func(a, b spooled) int { return cmp.Compare(a.since, b.since) }).since
}
