package store

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// scripts runs statements in one round trip, but each with a text of its own.
// To pass one statement on to its workers, Citus sends them all of its text.
func (c *postgresConn) scripts(ctx context.Context, statements []string) error {
	var batch pgconn.Batch
	for _, statement := range statements {
		batch.ExecParams(statement, nil, nil, nil, nil)
	}
	return c.outcome(c.conn.PgConn().ExecBatch(ctx, &batch).Close())
}

// begin starts a transaction with settings, which hold on the workers too. Each follows a "; ".
func (c *postgresConn) begin(ctx context.Context, access access, begin, settings string) error {
	if !c.sharded {
		return c.script(ctx, begin+settings)
	}
	if access == atomic {
		settings += "; DELETE FROM " + twoPhase
	}
	return c.scripts(ctx, strings.Split(begin+"; SET LOCAL citus.propagate_set_commands = local"+settings, "; "))
}

// failedCommit is the key of a connection's note that a worker has not confirmed a commit.
const failedCommit = "failed to commit transaction on"

// noteFailedCommit hears the warning that is all that Citus says of a worker
// that is lost during a commit. The COMMIT itself succeeds.
func noteFailedCommit(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if strings.HasPrefix(notice.Message, failedCommit) {
		conn.CustomData()[failedCommit] = errors.New(notice.Message)
	}
}

// commit succeeds only if every server of the transaction has committed.
func (c *postgresConn) commit(ctx context.Context) error {
	notes := c.conn.PgConn().CustomData()
	delete(notes, failedCommit)
	if err := c.script(ctx, "COMMIT"); err != nil {
		return err
	}
	if err, failed := notes[failedCommit].(error); failed {
		return &outage{"a worker of the database has not confirmed the write", err}
	}
	return nil
}
