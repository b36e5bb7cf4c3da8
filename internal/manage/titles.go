package manage

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// titleFetches is how many pages are fetched at once.
	titleFetches = 16
	// titleLease is longer than the pages of one pass can take.
	titleLease = time.Minute
)

// FillTitles gives titles to some of the new links that wait for one, and reports
// whether there were any. Each page gets one try.
func (s *Service) FillTitles(ctx context.Context, fetch func(ctx context.Context, url string) (string, error)) (bool, error) {
	now := link.Now()
	limited, cancel := context.WithTimeout(ctx, titleLease)
	defer cancel()
	tasks, err := s.Store.TakeTasks(limited, store.Titles, now, now.Add(titleLease), store.TaskSize)
	var fetching errgroup.Group
	fetching.SetLimit(titleFetches)
	for _, task := range tasks {
		for _, item := range task.Items {
			fetching.Go(func() error { return s.fillTitle(limited, store.ParseName(item), fetch) })
		}
	}
	if err != nil || len(tasks) == 0 {
		return false, err
	}
	switch err := fetching.Wait(); {
	case ctx.Err() != nil:
		// The node is stopping. Another, or its next start, need not wait for the lease.
		return true, s.Store.ReturnTasks(context.WithoutCancel(ctx), tasks)
	case err != nil:
		// The tasks come back when their lease ends.
		return true, err
	}
	for i := range tasks {
		tasks[i].Items = nil
	}
	return true, s.Store.ReturnTasks(ctx, tasks)
}

func (s *Service) fillTitle(ctx context.Context, name store.Name, fetch func(context.Context, string) (string, error)) error {
	var target, title string
	for {
		old, err := s.Store.Link(ctx, name.Domain, name.Name)
		if old == nil || !old.WantsTitle() || s.Screen.Link(&old.Route).Verdict != "" || (target != "" && old.Target != target) {
			return err
		}
		if target == "" {
			target = old.Target
			if title, err = fetch(ctx, target); title == "" {
				slog.Debug("a link gets no title", "link", old.Name, "error", err)
				return nil
			}
		}
		// If the link has been edited meanwhile, it is read again.
		l := new(*old)
		l.Title = title
		if stored, err := s.Store.Update(ctx, revise(old, l, 0)); stored > 0 || err != nil {
			return err
		}
	}
}
