package store

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"github.com/pressly/goose/v3"
)

// Each folder is a schema with a version of its own. A migration is a
// template that is filled in from the dialect.
//
//go:embed migrations
var migrations embed.FS

// dialect holds what differs in the two databases' schemas.
type dialect struct {
	goose    goose.Dialect
	Postgres bool
	// Bytes is the type of a byte string, and Name of text that compares by bytes.
	Bytes, Name string
	// Serial declares a column that the database counts up. On SQLite that makes it the primary key.
	Serial string
	// Clustered stores a table's rows in the order of its key, where that is a choice.
	Clustered string
}

var sqliteDialect = dialect{
	goose: goose.DialectSQLite3, Bytes: "BLOB", Name: "TEXT", Serial: "INTEGER PRIMARY KEY", Clustered: "WITHOUT ROWID",
}

func migrationsOf(schema string) []string {
	files, _ := fs.Glob(migrations, "migrations/"+schema+"/*.sql") // the pattern is valid
	return files
}

// migrate brings a schema up to date, and refuses one from a later release.
func migrate(ctx context.Context, db *sql.DB, d dialect, schema string) error {
	files := migrationsOf(schema)
	steps := make([]*goose.Migration, len(files))
	for i, file := range files {
		var script strings.Builder
		if err := template.Must(template.ParseFS(migrations, file)).Execute(&script, d); err != nil {
			return err
		}
		steps[i] = goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, script.String())
			return err
		}}, nil)
	}
	provider, err := goose.NewProvider(d.goose, db, nil,
		goose.WithGoMigrations(steps...), goose.WithTableName(schema+"_schema"))
	if err != nil {
		return err
	}
	have, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if err := refuseNewer(have, known); err != nil {
		return fmt.Errorf("%w: upgrade hop, or restore a backup from before the upgrade", err)
	}
	_, err = provider.Up(ctx)
	return err
}

// checkSchema refuses what migrate would, and changes nothing.
func checkSchema(ctx context.Context, c session, schema string) error {
	var have int64
	_, err := queryRow(ctx, c, `SELECT coalesce(max(version_id), 0) FROM `+schema+`_schema`, nil, &have)
	return cmp.Or(err, refuseNewer(have, int64(len(migrationsOf(schema)))))
}

func refuseNewer(have, known int64) error {
	if have > known {
		return fmt.Errorf("%w (schema %d; this hop knows up to %d)", ErrNewer, have, known)
	}
	return nil
}
