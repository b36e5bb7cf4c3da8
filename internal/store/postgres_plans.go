package store

import (
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// plans keeps a transaction's statements on their indexes. A table can grow a thousandfold
// before its statistics do, and compiling a query takes longer than running it.
const plans = "; SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off; SET LOCAL work_mem = '32MB'"

// planLife is how long a connection keeps the plans of its prepared statements. Left alone it keeps them
// until their table is next analysed, and for a table that is nearly empty any index, or none, looks as
// good as the right one. A new plan goes by the table's present size.
const planLife = time.Second

// plansAreOlder reports whether a connection's plans are due to be made anew, and if so starts their age again.
func plansAreOlder(conn *pgconn.PgConn, life time.Duration) bool {
	const key = "planned"
	since, known := conn.CustomData()[key].(time.Time)
	if known && time.Since(since) < life {
		return false
	}
	conn.CustomData()[key] = time.Now()
	return true
}
