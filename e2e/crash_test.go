package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// view is what a visitor to a link must get.
type view struct {
	status   int
	location string
}

// write is a request and its effect. The code of a create is empty.
type write struct {
	request Request
	code    string
	effect  view
}

// author writes to links of its own, one write at a time, and so knows what
// each of them must show.
type author struct {
	id, serial int
	random     *rand.Rand
	live       []string
	links      map[string]view
	// issued has the code from every acknowledged create.
	issued []string
	// unsure is the write that got no answer, and may or may not have been made.
	unsure *write
}

func (a *author) next(s *Server) write {
	a.serial++
	name := fmt.Sprintf("w%d-%d", a.id, a.serial)
	target := page + "/" + name
	redirect, gone := view{http.StatusFound, target}, view{status: http.StatusGone}
	kind := a.random.IntN(10)
	if kind < 5 || len(a.live) == 0 {
		l := NewLink{URL: target, IdempotencyKey: name}
		if kind == 0 {
			l.Alias = name
		}
		return write{s.CreateRequest(l), "", redirect}
	}
	i := a.random.IntN(len(a.live))
	code := a.live[i]
	switch kind {
	case 5:
		a.live = append(a.live[:i], a.live[i+1:]...)
		return write{s.DeleteRequest(code), code, gone}
	case 6:
		return write{s.EditRequest(code, Patch{Disabled: new(true)}), code, gone}
	}
	return write{s.EditRequest(code, Patch{URL: target, Disabled: new(false)}), code, redirect}
}

// send makes a write, and notes its effect if it is acknowledged.
func (a *author) send(s *Server, w write) error {
	a.unsure = &w
	r, err := s.Try(w.request)
	if err != nil {
		return err
	}
	if r.Status >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %d %s", w.request.Method, w.request.Path, r.Status, r.Body)
	}
	if w.code == "" {
		var l Link
		if err := json.Unmarshal([]byte(r.Body), &l); err != nil {
			return err
		}
		w.code = l.Code
		a.live, a.issued = append(a.live, l.Code), append(a.issued, l.Code)
	}
	a.links[w.code], a.unsure = w.effect, nil
	return nil
}

// verify visits every link, and then repeats the write that got no answer.
func (a *author) verify(s *Server) error {
	for code, want := range a.links {
		r, err := s.Try(Request{Path: "/" + code})
		if err != nil {
			return err
		}
		got := view{r.Status, r.Header.Get("Location")}
		if made := a.unsure != nil && a.unsure.code == code && a.unsure.effect == got; got != want && !made {
			return fmt.Errorf("/%s shows %v, but %v was acknowledged", code, got, want)
		}
	}
	if a.unsure == nil {
		return nil
	}
	return a.send(s, *a.unsure)
}

// killAmidWrites kills the server a random while after a random number of writes.
func killAmidWrites(t *testing.T, s *Server, authors []*author, random *rand.Rand) {
	t.Helper()
	var left atomic.Int64
	left.Store(1 + random.Int64N(200))
	reached := make(chan struct{})
	due := sync.OnceFunc(func() { close(reached) })
	var killed atomic.Bool
	var writing sync.WaitGroup
	defer writing.Wait()
	for _, a := range authors {
		writing.Go(func() {
			defer due()
			for !killed.Load() {
				if err := a.send(s, a.next(s)); err != nil {
					if !killed.Load() {
						t.Errorf("before the kill: %v", err)
					}
					return
				}
				if left.Add(-1) == 0 {
					due()
				}
			}
		})
	}
	<-reached
	time.Sleep(time.Duration(random.Int64N(int64(3 * time.Millisecond))))
	killed.Store(true)
	s.Kill(t)
}

// This also holds G2 and G3 to the same crashes: no code comes twice, and a
// create that is repeated because its answer was lost makes no second link.
func TestG1AcknowledgedWritesSurviveKill(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	random := seeded(t, 0)
	authors := make([]*author, 12)
	for i := range authors {
		authors[i] = &author{id: i, random: seeded(t, i+1), links: map[string]view{}}
	}
	for range 12 {
		killAmidWrites(t, s, authors, random)
		s.Restart(t)
		together(t, len(authors), func(i int) (struct{}, error) { return struct{}{}, authors[i].verify(s) })
	}

	issued := map[string]bool{}
	for _, a := range authors {
		for _, code := range a.issued {
			if issued[code] {
				t.Errorf("%s was issued twice", code)
			}
			issued[code] = true
		}
	}
	t.Logf("%d links", len(issued))
	equal(t, "the number of stored links", s.storedLinks(t), len(issued))
	var verdict string
	must(t, s.SQLite(t).QueryRowContext(t.Context(), `PRAGMA integrity_check`).Scan(&verdict))
	equal(t, "the integrity check", verdict, "ok")
}
