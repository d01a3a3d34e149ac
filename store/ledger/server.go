package ledger

import (
	"context"
	"time"
)

// Server is what the database server says of itself.
type Server struct {
	Version   string
	Now       time.Time
	Variables map[string]string
}

// Server asks the server about itself. In the embedded mode it has no version.
func (l *Ledger) Server(ctx context.Context) (s Server, err error) {
	if l.reads.DriverName() != "mysql" {
		return Server{Now: time.Now()}, l.reads.PingContext(ctx)
	}
	var variables []struct {
		Name  string `db:"Variable_name"`
		Value string `db:"Value"`
	}
	err = l.reads.SelectContext(ctx, &variables, `SHOW GLOBAL VARIABLES WHERE Variable_name IN
		('innodb_flush_log_at_trx_commit', 'sync_binlog', 'log_bin', 'binlog_format', 'read_only', 'max_connections')`)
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
