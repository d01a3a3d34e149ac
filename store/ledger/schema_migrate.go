package ledger

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations
var migrations embed.FS

// Schema is a set of tables with its own migrations.
type Schema struct {
	Files        fs.FS // contains the folders migrations/mysql and migrations/sqlite
	VersionTable string
}

// ExtraPool returns the connections for tables that are not part of the ledger, such as the tables of the shop.
func (l *Ledger) ExtraPool() *sqlx.DB { return l.extra }

// MigrateExtra brings tables that are not part of the ledger up to date.
func (l *Ledger) MigrateExtra(ctx context.Context, schema Schema) error {
	return l.migrate(ctx, schema)
}

// Migrate brings the schema up to date, and returns the installation ID. Several processes may call Migrate at the same
// time. Migrate fails if the server's binlog_format is STATEMENT, because MySQL would refuse to write orders with that
// setting.
func (l *Ledger) Migrate(ctx context.Context) (installation string, err error) {
	server, err := l.Server(ctx)
	if err != nil {
		return "", err
	}
	if server.LogsStatements() {
		return "", errLogsStatements
	}
	if err := l.migrate(ctx, Schema{Files: migrations, VersionTable: versionTable}); err != nil {
		return "", fmt.Errorf("migrating the database: %w", err)
	}
	if err := l.readAndCheckVersion(ctx, l.db); err != nil {
		return "", err
	}
	return l.Installation(ctx)
}

// Installation returns the installation ID, which the first migration generated for this database.
func (l *Reader) Installation(ctx context.Context) (installation string, err error) {
	if err := l.db.GetContext(ctx, &installation, `SELECT id FROM installation`); err != nil {
		return "", fmt.Errorf("reading the installation's id: %w", err)
	}
	return installation, nil
}

// migrateMySQL runs the migrations on connections of its own, because a migration may take longer than the timeouts of
// the ledger's normal connections.
func migrateMySQL(ctx context.Context, config *mysql.Config, schema Schema) error {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	// The lock lets only one process migrate at a time. If that process dies, another process gets the lock when the
	// lease ends.
	locker, err := lock.NewMySQLTableLocker(
		lock.WithTableName("doorbuster_migration_lock"),
		lock.WithTableLeaseDuration(10*time.Second),
		lock.WithTableHeartbeatInterval(time.Second),
		lock.WithTableLockTimeout(time.Second, 30),
		lock.WithTableUnlockTimeout(time.Second, 2),
		// Discard the log messages about the lock. The migration library (goose) returns the important errors anyway.
		lock.WithTableLogger(slog.New(slog.DiscardHandler)),
	)
	if err != nil {
		return err
	}
	return schema.migrate(ctx, db, goose.DialectMySQL, "mysql", goose.WithLocker(locker))
}

func (s Schema) migrate(
	ctx context.Context, db *sql.DB, dialect goose.Dialect, dir string, options ...goose.ProviderOption,
) error {
	files, err := fs.Sub(s.Files, "migrations/"+dir)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, append(options, goose.WithTableName(s.VersionTable))...)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
