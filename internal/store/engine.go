package store

import "context"

// engine is a pool of connections to one database. It is all that SQLite and
// PostgreSQL implement apart; the queries above it are shared, with $1
// placeholders.
type engine interface {
	// use lends a connection to fn.
	use(ctx context.Context, access access, fn func(session) error) error
	close()
}

// access says what kind of transaction a session runs in.
type access int

const (
	// loose makes no promise across statements.
	loose access = iota
	// snapshot shows all statements the same state.
	snapshot
	// atomic commits if fn returns nil, and else rolls back.
	atomic
)

// args are the values of one statement's placeholders.
type args = []any

// row is the current row of a result.
type row interface {
	Scan(dest ...any) error
}

// session is a borrowed connection. Each method runs one statement once for
// every argument list, in order, and in one round trip where that matters.
type session interface {
	// execEach returns the number of rows that each run changed.
	execEach(ctx context.Context, query string, lists []args) ([]int64, error)
	// queryEach calls visit for every row, with the index of its argument list.
	queryEach(ctx context.Context, query string, lists []args, visit func(i int, r row) error) error
}

// exec runs a statement once and returns the number of rows that it changed.
func exec(ctx context.Context, s session, query string, values ...any) (int64, error) {
	changed, err := s.execEach(ctx, query, []args{values})
	if err != nil {
		return 0, err
	}
	return changed[0], nil
}

// queryRow scans a statement's only row into dest, and reports whether there was one.
func queryRow(ctx context.Context, s session, query string, values args, dest ...any) (found bool, err error) {
	err = s.queryEach(ctx, query, []args{values}, func(_ int, r row) error {
		found = true
		return r.Scan(dest...)
	})
	return found, err
}

// scanAll returns a query's rows, each scanned into the fields of a T.
func scanAll[T any](ctx context.Context, s session, query string, fields func(*T) args, lists ...args) (items []T, err error) {
	err = s.queryEach(ctx, query, lists, func(_ int, r row) error {
		items = append(items, *new(T))
		return r.Scan(fields(&items[len(items)-1])...)
	})
	return items, err
}

// listsOf makes one argument list for each item.
func listsOf[T any](items []T, list func(T) args) []args {
	lists := make([]args, len(items))
	for i, item := range items {
		lists[i] = list(item)
	}
	return lists
}
