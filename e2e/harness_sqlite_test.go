package e2e

import (
	"database/sql"
	"testing"

	_ "modernc.org/sqlite"
)

// SQLite opens the server's database on one connection, as another program would.
func (s *Server) SQLite(t *testing.T) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", s.Path("hop.db")+"?_pragma=busy_timeout(10000)")
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func execute(t *testing.T, db *sql.DB, statement string) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statement)
	must(t, err)
}

// storedLinks counts rows, which shows a link that nobody was told of.
func (s *Server) storedLinks(t *testing.T) (n int) {
	t.Helper()
	db := s.SQLite(t)
	defer db.Close()
	must(t, db.QueryRowContext(t.Context(), `SELECT count(*) FROM links`).Scan(&n))
	return n
}
