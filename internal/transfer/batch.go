package transfer

import (
	"context"
	"errors"
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

const (
	// SmallBatch is not too large for any database that is well, so it never deserves ErrTooSlow.
	SmallBatch = 100
	firstBatch = 500
	// batchTime is what a batch should take. Larger ones are quicker, but other writes wait for them.
	batchTime = 350 * time.Millisecond
	// headStart keeps a batch from being overtaken by the next.
	headStart = 100 * time.Millisecond
	// batchBytes leaves room for one more row, and for JSON to write each byte as six.
	batchBytes = 2 << 20
)

// With these Send asks for smaller batches: for good, or for now.
var (
	ErrTooMany = errors.New("the batch is too large")
	ErrTooSlow = errors.New("the batch took too long")
)

// batch is rows that are sent together. results and err are set before done is closed.
type batch struct {
	rows           []Row
	records, bytes int
	// names has a hash that any two records share which could ask for one name.
	names   map[uint64]bool
	started time.Time
	done    chan struct{}
	results []manage.Imported
	err     error
}

var nameSeed = maphash.MakeSeed()

// add reports whether the row could ask for a name that the earlier batch does.
func (b *batch) add(row Row, earlier *batch) (meets bool) {
	b.rows, b.records, b.bytes = append(b.rows, row), b.records+max(len(row.Records), 1), b.bytes+row.size()
	for i := range row.Records {
		name := row.Records[i].Code
		if _, path := link.SplitShortURL(row.Records[i].ShortURL); name == "" {
			name = string(link.AppendUnescaped(nil, []byte(path)))
		}
		if name = strings.Trim(name, "/"); name != "" {
			hash := maphash.String(nameSeed, link.Fold(name[strings.LastIndexByte(name, '/')+1:]))
			b.names[hash], meets = true, meets || (earlier != nil && earlier.names[hash])
		}
	}
	return meets
}

// sizer finds the size of batch that suits the server. It is safe for concurrent use.
type sizer struct {
	mu          sync.Mutex // guards what follows
	size, limit int
}

// sizes returns how many records to gather, and how many to send at most.
func (s *sizer) sizes() (usual, most int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size, min(s.size+s.size/2, s.limit)
}

// learn takes in how a batch of n records went, and reports whether to try a smaller one.
func (s *sizer) learn(n int, took time.Duration, err error) (again bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case errors.Is(err, ErrTooMany) && n > 1:
		s.limit, s.size = n/2, n/2
	case errors.Is(err, ErrTooSlow) && n > 3:
		s.size = min(n/4, s.limit)
	default:
		s.size = min(max(int(float64(n)*batchTime.Seconds()/took.Seconds()), s.size/2, 1), 2*s.size, s.limit)
		return false
	}
	return true
}

// send gets results for the batch's records, from the first on, until there is an error.
func (j *Job) send(ctx context.Context, b *batch) {
	defer close(b.done)
	rest := make([]manage.Record, 0, b.records)
	for i := range b.rows {
		rest = append(rest, b.rows[i].Records...)
	}
	for len(rest) > 0 && b.err == nil {
		_, most := j.sizer.sizes()
		start, n := time.Now(), min(len(rest), most)
		results, err := j.Send(ctx, manage.Import{Links: rest[:n], DryRun: j.DryRun})
		took := max(time.Since(start), time.Microsecond)
		if j.Overlap {
			// Half of the time it has waited for the batch before.
			took /= 2
		}
		if !j.sizer.learn(n, took, err) {
			if b.err = err; err == nil {
				b.results, rest = append(b.results, results...), rest[n:]
			}
		}
	}
}

// finish waits for a batch, if there is one, and hands on the rows that have their results.
func (j *Job) finish(b *batch) (err error) {
	if b == nil {
		return nil
	}
	<-b.done
	for _, row := range b.rows {
		if len(b.results) < len(row.Records) {
			break
		}
		row.Results, b.results = b.results[:len(row.Records)], b.results[len(row.Records):]
		if j.count(row); err == nil {
			err = j.Done(row)
		}
	}
	return errors.Join(b.err, err)
}
