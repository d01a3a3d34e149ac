package ledger

import (
	"context"
	"fmt"
	"time"

	"doorbuster/internal/timing"
)

// Server is what the database server says of itself.
type Server struct {
	Version   string
	Now       time.Time
	Variables map[string]string // as they hold for the ledger's connections
}

// Server asks the server about itself. In the embedded mode it has no version.
func (l *Reader) Server(ctx context.Context) (s Server, err error) {
	if l.reads.DriverName() != "mysql" {
		return Server{Now: time.Now()}, l.Ping(ctx)
	}
	var variables []struct {
		Name  string `db:"Variable_name"`
		Value string `db:"Value"`
	}
	err = l.reads.SelectContext(ctx, &variables, `SHOW SESSION VARIABLES WHERE Variable_name IN
		('innodb_flush_log_at_trx_commit', 'sync_binlog', 'log_bin', 'sql_log_bin', 'binlog_format',
		'read_only', 'innodb_read_only', 'max_connections')`)
	if err != nil {
		return s, err
	}
	s.Variables = map[string]string{}
	for _, v := range variables {
		s.Variables[v.Name] = v.Value
	}
	err = l.reads.QueryRowContext(ctx, `SELECT VERSION(), UTC_TIMESTAMP(6)`).Scan(&s.Version, &s.Now)
	return s, err
}

// LogsStatements reports whether the ledger's writes would go to the binary log as statements, which the server
// refuses to do.
func (s Server) LogsStatements() bool {
	logged := s.Variables["log_bin"] == "ON" && s.Variables["sql_log_bin"] != "OFF"
	return logged && s.Variables["binlog_format"] == "STATEMENT"
}

// Ping checks that the server answers. It sends a query, since a proxy would answer a ping itself.
func (l *Reader) Ping(ctx context.Context) error {
	_, err := l.reads.ExecContext(ctx, `SELECT 1`)
	return err
}

// IdleTimeoutTestDuration is how long [Reader.EndsIdleTransactions] takes. Those who wait for a lock give up soon after.
const IdleTimeoutTestDuration = timing.LockWait - time.Second

// EndsIdleTransactions reports whether a frozen process would lose its locks. It opens a transaction, which
// locks nothing, and leaves it alone. Asking would not do: a proxy may take wait_timeout and never apply it.
func (l *Reader) EndsIdleTransactions(ctx context.Context) (bool, error) {
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return false, fmt.Errorf("opening a transaction: %w", err)
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, `SELECT 1`); err != nil { // a proxy may put off BEGIN until a statement comes
		return false, fmt.Errorf("opening a transaction: %w", err)
	}
	select {
	case <-time.After(IdleTimeoutTestDuration):
	case <-ctx.Done():
		return false, ctx.Err()
	}
	_, err = tx.ExecContext(ctx, `SELECT 1`)
	if err == nil {
		return false, nil
	}
	// The failure proves nothing if the whole server has gone.
	if err := l.Ping(ctx); err != nil {
		return false, err
	}
	return true, nil
}
