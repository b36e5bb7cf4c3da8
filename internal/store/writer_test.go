package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"hop/internal/link"
)

func TestWaitingWritesShareOneCommit(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		w := holdWrites(s)
		var jobs []*job
		for i := range 50 {
			jobs = append(jobs, w.create(nil, newCode(link.ID(i+1), strconv.Itoa(i))))
		}
		w.drain()
		for i, j := range jobs {
			must(t, <-j.done)
			wantLink(t, s, strconv.Itoa(i), link.ID(i+1))
		}
		if w.transactions != 1 {
			t.Errorf("50 writes took %d transactions", w.transactions)
		}
	})
}

func TestFailingJobSparesItsGroup(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		mustCreate(t, s, nil, newCode(1, "taken"))
		var announced []string
		s.OnChange(func(changes []link.Change) {
			for _, c := range changes {
				announced = append(announced, c.Key.Fold)
			}
		})
		errNoCode := errors.New("no code in hand")
		w := holdWrites(s)
		before := w.create(onceAt(0, "good", "f"), newCode(2, "before"))
		failing := w.create(onceAt(0, "bad", "f"), newCode(3, "half"), newCode(4, "taken"))
		failing.creation.Recode = func() (string, error) { return "", errNoCode }
		after := w.create(nil, newCode(5, "after"))
		w.drain()

		must(t, errors.Join(<-before.done, <-after.done))
		if err := <-failing.done; !errors.Is(err, errNoCode) {
			t.Errorf("the failing job got %v", err)
		}
		wantLink(t, s, "before", 2)
		wantLink(t, s, "half", 0)
		wantLink(t, s, "after", 5)
		wantReceipt(t, s, 0, "good", "f", "before")
		wantReceipt(t, s, 0, "bad", "")
		if got := strings.Join(announced, " "); got != "before after" {
			t.Errorf("announced %q", got)
		}
	})
}

func TestJobOutOfTimeSparesItsGroup(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		w := holdWrites(s)
		patient, hurried := w.create(nil, newCode(1, "a")), w.create(nil, newCode(2, "b"))
		group := w.gather(<-w.queue)
		hurried.deadline = time.Now().Add(-time.Second)
		w.commit(group)
		must(t, <-patient.done)
		wantLink(t, s, "a", 1)
	})
}

func TestWriteThatTimedOutInTheQueueIsNotMade(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		w := holdWrites(s)
		ctx, cancel := context.WithDeadline(t.Context(), time.Now().Add(-time.Second))
		defer cancel()
		if err := w.submit(ctx, &job{creation: creationOf(nil, newCode(1, "a"))}); link.KindOf(err) != link.Unavailable {
			t.Errorf("got %v", err)
		}
		w.drain()
		wantLink(t, s, "a", 0)
	})
}

func TestFullQueueRefusesAndLosesNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		w := holdWrites(s)
		ran := 0
		for range queueLength {
			w.add(&job{run: func(context.Context, *tx) error { ran++; return nil }})
		}
		err := w.submit(t.Context(), &job{creation: creationOf(nil, newCode(1, "a"))})
		if link.KindOf(err) != link.Unavailable || !strings.Contains(err.Error(), "too many writes") {
			t.Errorf("got %v", err)
		}
		w.drain()
		if ran != queueLength {
			t.Errorf("%d of %d queued jobs ran", ran, queueLength)
		}
		wantLink(t, s, "a", 0)
	})
}
