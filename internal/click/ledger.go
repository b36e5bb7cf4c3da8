package click

import (
	"cmp"
	"context"
	"slices"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// foldClicks is the size at which a part of the journal must be folded. It
	// bounds what a link's statistics have to read there.
	foldClicks = 1 << 17
	// logChunk is how many single clicks a row holds at most.
	logChunk = 4096
)

// Ledger is the clicks in the database.
type Ledger struct {
	Store  *store.Store
	Region int
	// Single clicks are kept for LogRetention, and within LogBytes.
	LogRetention time.Duration
	LogBytes     int64
}

// In returns the Ledger of a region's rows in the database that keeps them.
func (l Ledger) In(db *store.Store, region int) *Ledger {
	l.Store, l.Region = db, region
	return &l
}

// apply adds a batch in one transaction, unless it has been added before, and
// returns the number of clicks added. floor is as for ClaimBatch.
func (l *Ledger) apply(ctx context.Context, s *sheets, data []byte, floor int64, now link.Time) (added int64, err error) {
	b, err := parseBatch(data)
	if err != nil {
		return 0, err
	}
	s.reset()
	piles, err := workspacePiles(s, b.entries)
	if err != nil {
		return 0, err
	}
	entries := slices.DeleteFunc(b.entries, func(e store.JournalEntry) bool { return e.Part == unknownPart })
	err = l.Store.WriteClicks(ctx, l.Region, func(tx store.Clicks) error {
		if fresh, err := tx.ClaimBatch(ctx, b.id, floor); !fresh {
			return err
		}
		for _, e := range entries {
			added += e.Clicks
		}
		if err := tx.AppendJournal(ctx, entries, now); err != nil {
			return err
		}
		return newRoller(s, tx, now).roll(ctx, piles)
	})
	return added, err
}

// workspacePiles sorts a batch's clicks by workspace and domain.
func workspacePiles(s *sheets, entries []store.JournalEntry) (piles []pile, err error) {
	var total int64
	for _, e := range entries {
		total += min(e.Clicks, int64(len(e.Data)))
	}
	s.decoded = slices.Grow(s.decoded[:0], int(total))
	for _, e := range entries {
		if s.decoded, err = s.decode(s.decoded, e.Data); err != nil {
			return nil, err
		}
	}
	for i := 0; s.width > variant && i < len(s.decoded); i++ {
		s.decoded[i].values[variant] = 0 // which means something only on its own link
	}
	var subjects []store.Subject
	numbers, numberOf := map[[2]link.ID]int{}, make([]int, len(s.keys))
	for id := value(1); int(id) < len(s.keys); id++ {
		if s.pacer.Tick(int(id)); s.dimension(id) != target {
			continue
		}
		ref := parseRef(s.name(id))
		n, ok := numbers[[2]link.ID{ref.Workspace, ref.Domain}]
		if !ok {
			n, subjects = len(subjects), append(subjects, workspaceSubject(ref.Workspace, ref.Domain))
			if numbers[[2]link.ID{ref.Workspace, ref.Domain}] = n; ref.Workspace == 0 {
				subjects[n] = unknownSubject(ref.Domain)
			}
		}
		numberOf[id] = n
	}
	if len(subjects) == 0 && len(s.decoded) > 0 {
		return nil, errDamaged
	}
	for n, clicks := range s.groups(len(subjects), func(c *click) int { return numberOf[c.values[target]] }) {
		piles = append(piles, pileOf(subjects[n], clicks))
	}
	return piles, nil
}

// fold moves the oldest clicks of a part from the journal into their links'
// roll-ups, totals and log, in one transaction. It returns the number of clicks
// in damaged entries, which it discards.
func (l *Ledger) fold(ctx context.Context, s *sheets, b store.Backlog, now link.Time) (lost int64, err error) {
	s.reset()
	err = l.Store.WriteClicks(ctx, l.Region, func(tx store.Clicks) error {
		s.decoded = slices.Grow(s.decoded[:0], int(min(b.Clicks, foldClicks)))
		err := tx.TakeJournal(ctx, b.Part, foldClicks, func(data []byte, clicks int64) {
			whole, err := s.decode(s.decoded, data)
			if err != nil {
				lost += clicks
				return
			}
			s.decoded = whole
		})
		if err != nil || len(s.decoded) == 0 {
			return err
		}
		var piles []pile
		for id, clicks := range s.groups(len(s.keys), func(c *click) int { return int(c.values[target]) }) {
			for i := range clicks {
				clicks[i].values[target] = 0
				s.pacer.Tick(i)
			}
			ref := parseRef(s.name(value(id)))
			piles = append(piles, pileOf(ref.subject(), clicks))
			piles[len(piles)-1].workspace = ref.Workspace
			s.pacer.Tick(len(piles))
		}
		slices.SortFunc(piles, func(a, b pile) int { return cmp.Compare(a.ID, b.ID) })
		return l.file(ctx, newRoller(s, tx, now), piles)
	})
	return lost, err
}

// file writes links' clicks to everywhere that they are kept.
func (l *Ledger) file(ctx context.Context, r *roller, piles []pile) error {
	var logged int64
	for piles := range slices.Chunk(piles, 512) {
		if err := r.roll(ctx, piles); err != nil {
			return err
		}
		if err := r.tx.AddTotals(ctx, totals(piles)); err != nil {
			return err
		}
		if l.LogRetention > 0 {
			size, err := r.tx.AppendLog(ctx, logChunks(r.sheets, piles))
			if err != nil {
				return err
			}
			logged += size
		}
	}
	return r.tx.GrowLog(ctx, logged)
}

func totals(piles []pile) (totals []store.Total) {
	for _, p := range piles {
		t := store.Total{Subject: p.Subject, Workspace: p.workspace}
		for _, r := range p.runs {
			t.Clicks += people(r.clicks)
		}
		if t.Clicks > 0 {
			totals = append(totals, t)
		}
	}
	return totals
}

func people(clicks []click) (n int64) {
	for i := range clicks {
		if !clicks[i].bot {
			n++
		}
	}
	return n
}

func logChunks(s *sheets, piles []pile) (chunks []store.LogChunk) {
	byTime := func(a, b click) int { return cmp.Compare(a.at, b.at) }
	for _, quarter := range split(piles, store.Quarter) {
		all := quarter.runs[0].clicks
		if len(quarter.runs) > 1 {
			all = joinRuns(nil, quarter.runs)
		}
		for clicks := range slices.Chunk(all, logChunk) {
			chunks = append(chunks, store.LogChunk{
				Bucket:  store.Bucket{Subject: quarter.Subject, Start: startOf(quarter.Start, store.Day)},
				FirstAt: slices.MinFunc(clicks, byTime).at, LastAt: slices.MaxFunc(clicks, byTime).at,
				Data: s.encode(sheetWithoutVisitors, clicks),
			})
			s.pacer.Step()
		}
	}
	return chunks
}
