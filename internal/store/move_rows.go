package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"hop/internal/search"
)

// movedTable is a table as both databases describe it.
type movedTable struct {
	name    string
	columns []string
	// types has PostgreSQL's name for the type of each column.
	types []string
}

func describe(ctx context.Context, from, to session, name string) (t movedTable, err error) {
	t.name = name
	if t.columns, err = texts(ctx, from, `SELECT name FROM pragma_table_info($1)`, name); err != nil {
		return t, err
	}
	t.types = make([]string, len(t.columns))
	err = to.queryEach(ctx, `SELECT atttypid::regtype::text FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname = $2`,
		listsOf(t.columns, func(column string) args { return args{quoted(name), column} }),
		func(i int, r row) error { return r.Scan(&t.types[i]) })
	if i := slices.Index(t.types, ""); err == nil && i >= 0 {
		err = fmt.Errorf("hop's schema for PostgreSQL has no place for its column %s; if you added that, drop it first", t.columns[i])
	}
	return t, err
}

// hasTerms is true of the one table that has a further column on PostgreSQL.
func (t movedTable) hasTerms() bool { return t.name == "links" }

func (t movedTable) selection() string {
	names := make([]string, len(t.columns))
	for i, column := range t.columns {
		names[i] = quoted(column)
	}
	return strings.Join(names, ", ") + " FROM " + quoted(t.name)
}

// copy streams the rows, and returns the digest of what it read.
func (t movedTable) copy(ctx context.Context, from *sqliteConn, to *postgresConn) (sent digest, err error) {
	query, columns := "SELECT "+t.selection(), t.columns
	if t.hasTerms() {
		query, columns = "SELECT "+linkColumns+", "+t.selection(), append([]string{"terms"}, columns...)
	}
	rows, err := from.conn.QueryContext(ctx, query)
	if err != nil {
		return sent, err
	}
	defer rows.Close()
	values := make(args, len(columns))
	stored := values[len(columns)-len(t.columns):]
	current := wideRow{rows, make(args, len(stored))}
	for i := range stored {
		current.further[i] = &stored[i]
	}
	var buffer []byte
	_, err = to.conn.CopyFrom(ctx, pgx.Identifier{t.name}, columns, pgx.CopyFromFunc(func() (_ []any, err error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		var terms []string
		if t.hasTerms() {
			terms, err = scanTerms(current)
			values[0] = strings.Join(terms, " ")
		} else {
			err = current.Scan()
		}
		for i, value := range stored {
			stored[i] = forPostgres(value, t.types[i])
		}
		if buffer = sent.add(buffer, values); t.hasTerms() {
			values[0] = vectorOf(terms)
		}
		return values, err
	}))
	return sent, err
}

// wideRow is a row with further columns after those that its reader knows.
type wideRow struct {
	rows    *sql.Rows
	further args
}

func (w wideRow) Scan(dest ...any) error { return w.rows.Scan(append(dest, w.further...)...) }

// scanTerms returns a link's terms as a tsvector has them: in order, and each once.
func scanTerms(r row) ([]string, error) {
	l, err := scanLink(r)
	if err != nil {
		return nil, err
	}
	terms := strings.Fields(search.Terms(l))
	slices.Sort(terms)
	return slices.Compact(terms), nil
}

func vectorOf(terms []string) pgtype.TSVector {
	vector := pgtype.TSVector{Lexemes: make([]pgtype.TSVectorLexeme, len(terms)), Valid: true}
	for i, term := range terms {
		vector.Lexemes[i].Word = term
	}
	return vector
}

// forPostgres converts what SQLite has no type of its own for.
func forPostgres(value any, kind string) any {
	switch v := value.(type) {
	case int64:
		if kind == "boolean" {
			return v != 0
		}
	case []byte:
		if v == nil {
			return []byte{} // which is not NULL
		}
	}
	return value
}

// readBack returns the digest of what PostgreSQL has.
func (t movedTable) readBack(ctx context.Context, to *postgresConn) (stored digest, err error) {
	query := "SELECT " + t.selection()
	if t.hasTerms() {
		query = "SELECT array_to_string(tsvector_to_array(terms), ' '), " + t.selection()
	}
	rows, err := to.conn.Query(ctx, query)
	if err != nil {
		return stored, err
	}
	defer rows.Close()
	var buffer []byte
	for rows.Next() {
		values, err := rows.Values()
		if err != nil {
			return stored, err
		}
		buffer = stored.add(buffer, values)
	}
	return stored, rows.Err()
}

// digest sums up rows in any order.
type digest struct {
	rows int64
	sum  uint64
}

// add adds a row, and returns the buffer for the next.
func (d *digest) add(buffer []byte, values args) []byte {
	buffer = buffer[:0]
	for _, value := range values {
		start := len(buffer)
		switch v := value.(type) {
		case string:
			buffer = append(buffer, v...)
		case []byte:
			buffer = append(buffer, v...)
		default:
			// This spells integers of every width alike.
			buffer = fmt.Append(buffer, v)
		}
		buffer = binary.LittleEndian.AppendUint32(buffer, uint32(len(buffer)-start))
	}
	d.rows, d.sum = d.rows+1, d.sum+xxhash.Sum64(buffer)
	return buffer
}
