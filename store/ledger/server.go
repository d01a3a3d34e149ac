package ledger

import (
	"context"
	"fmt"
	"time"

	"doorbuster/internal/timing"
)

// Server contains the database server's version, clock and settings.
type Server struct {
	Version   string
	Now       time.Time
	Variables map[string]string // MySQL system variables, with the values that apply to the ledger's connections
}

// Server reads the database server's version, clock and settings. For SQLite it fills in only the time.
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

// LogsStatements reports whether the server uses statement-based binary logging for the ledger's connections. Such a
// server refuses all of the ledger's writes, because they use the isolation level READ COMMITTED.
func (s Server) LogsStatements() bool {
	logged := s.Variables["log_bin"] == "ON" && s.Variables["sql_log_bin"] != "OFF"
	return logged && s.Variables["binlog_format"] == "STATEMENT"
}

// Ping checks that the database server responds. It sends a real query, because a proxy would answer a protocol-level
// ping without asking the server.
func (l *Reader) Ping(ctx context.Context) error {
	_, err := l.reads.ExecContext(ctx, `SELECT 1`)
	return err
}

// IdleTimeoutTestDuration is how long [Reader.EndsIdleTransactions] leaves its test transaction idle. A query that
// waits for a lock fails after [timing.LockWait]. The server must end an idle transaction sooner, to free its locks in
// time. So the test allows one second less than LockWait.
const IdleTimeoutTestDuration = timing.LockWait - time.Second

// EndsIdleTransactions reports whether the server ends idle transactions. Without that behaviour, a frozen process
// would keep its locks. The method opens a transaction without locks, leaves the transaction idle for a while, and then
// checks whether the transaction still works.
//
// Reading the variable wait_timeout would not be enough, because a proxy may accept that setting and never apply it.
func (l *Reader) EndsIdleTransactions(ctx context.Context) (bool, error) {
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return false, fmt.Errorf("opening a transaction: %w", err)
	}
	defer tx.Rollback()
	// A proxy may delay BEGIN until the first statement arrives, so we send a statement.
	if _, err := tx.ExecContext(ctx, `SELECT 1`); err != nil {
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
	// The query also fails if the whole server is unreachable. In that case we have learned nothing about the idle
	// timeout.
	if err := l.Ping(ctx); err != nil {
		return false, err
	}
	return true, nil
}
