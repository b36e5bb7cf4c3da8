package store

import (
	"context"
	"slices"
	"strings"

	"hop/internal/link"
)

// TaskSize is how many items a Task has at most.
const TaskSize = 100

// Queue names background work that needs the network. A screening service's has its source's name.
type Queue string

// Titles has the Names of links whose pages are to be fetched.
const Titles Queue = "titles"

// Task is items that wait in one Queue. Those of a screening service are targets.
type Task struct {
	ID       int64
	Items    []string
	Due      link.Time
	Attempts int64
}

// ScreenWith makes each new or edited link wait for the given services, from the
// transaction that writes it. Call it before the first write of a link.
func (s *Store) ScreenWith(services []link.Source) { s.followUps.services = services }

// FetchTitles puts each new link that wants a title into Titles. Call it before anything else writes.
func (s *Store) FetchTitles() { s.followUps.titles = true }

// Screen queues targets for every service.
func (s *Store) Screen(ctx context.Context, targets []string) error {
	return s.write(ctx, func(_ context.Context, t *tx) error {
		t.screen(targets...)
		return nil
	})
}

// screen queues those targets that are web pages.
func (t *tx) screen(targets ...string) {
	for _, service := range t.services {
		for _, target := range targets {
			if link.IsWeb(target) {
				t.enqueue(Queue(service), target)
			}
		}
	}
}

func (t *tx) screenLink(l *link.Link) {
	for target := range l.Targets() {
		t.screen(target)
	}
}

func (t *tx) enqueue(queue Queue, item string) {
	if t.queued == nil {
		t.queued = map[Queue][]string{}
	}
	t.queued[queue] = append(t.queued[queue], item)
}

func (t *tx) storeTasks(ctx context.Context) error {
	var rows []args
	for queue, all := range t.queued {
		for items := range slices.Chunk(all, TaskSize) {
			rows = append(rows, args{string(queue), strings.Join(items, "\n"), int64(len(items)), int64(link.Now())})
		}
	}
	_, err := t.execEach(ctx, `INSERT INTO tasks (queue, items, size, due_at, attempts) VALUES ($1, $2, $3, $4, 0)`, rows)
	return err
}

// TakeTasks returns about limit of the items that have been due longest.
// No other call gets them until they are returned, or else until the given time.
func (s *Store) TakeTasks(ctx context.Context, queue Queue, now, until link.Time, limit int) ([]Task, error) {
	type waiting struct{ id, size, due int64 }
	due, err := list(ctx, s.readers, `SELECT id, size, due_at FROM tasks WHERE queue = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3`,
		func(w *waiting) args { return args{&w.id, &w.size, &w.due} }, args{string(queue), int64(now), int64(limit)})
	if len(due) == 0 {
		return nil, err
	}
	var claims []args
	for room := int64(limit); len(claims) < len(due) && due[len(claims)].size <= room; {
		w := due[len(claims)]
		claims, room = append(claims, args{w.id, w.due, int64(until)}), room-w.size
	}
	var taken []Task
	err = s.write(ctx, func(ctx context.Context, t *tx) error {
		taken = nil
		return t.queryEach(ctx, `
			UPDATE tasks SET due_at = $3 WHERE id = (SELECT id FROM tasks WHERE id = $1 AND due_at = $2`+skipLocked(t.shared)+`)
			RETURNING items, attempts`, claims, func(i int, r row) error {
			task := Task{ID: due[i].id, Due: link.Time(due[i].due)}
			var items string
			err := r.Scan(&items, &task.Attempts)
			task.Items = strings.Split(items, "\n")
			taken = append(taken, task)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return taken, nil
}

// skipLocked keeps nodes that do the same work from waiting for each other's rows.
func skipLocked(shared bool) string {
	if shared {
		return " FOR UPDATE SKIP LOCKED"
	}
	return ""
}

// ReturnTasks puts back what is left of tasks that were taken.
func (s *Store) ReturnTasks(ctx context.Context, tasks []Task) error {
	var done, left []args
	for _, task := range tasks {
		if len(task.Items) == 0 {
			done = append(done, args{task.ID})
		} else {
			left = append(left, args{task.ID, strings.Join(task.Items, "\n"), int64(len(task.Items)), int64(task.Due), task.Attempts})
		}
	}
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		_, err := t.execEach(ctx, `DELETE FROM tasks WHERE id = $1`, done)
		if err == nil {
			_, err = t.execEach(ctx, `UPDATE tasks SET items = $2, size = $3, due_at = $4, attempts = $5 WHERE id = $1`, left)
		}
		return err
	})
}
