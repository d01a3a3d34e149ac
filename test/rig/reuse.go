package rig

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"doorbuster/store"
)

// Creating the tables in MySQL takes more CPU time than most tests do. So tests reuse the databases of finished tests.
var reusable struct {
	mu       sync.Mutex
	template string   // the name of a database that was migrated, and that no test has used
	finished []string // the DSNs of the databases of finished tests, oldest first
}

// UnusedStores is like [NewStores], but the database may already have the ledger's tables. Those tables then have
// exactly the content that they have after the migrations. Use NewStores to test the migrations themselves.
func UnusedStores(t testing.TB) *Stores {
	t.Helper()
	if !Real() {
		return NewStores(t)
	}
	var s *Stores
	template, dsn := takeFinished(t)
	if dsn != "" && reset(t, dsn, template) {
		s = storesAt(t, dsn, os.Getenv("DOORBUSTER_TEST_REDIS_URL"), store.Single)
	} else {
		s = NewStores(t)
	}
	dsn = s.MySQLDSN // a test may change the field later
	t.Cleanup(func() {
		reusable.mu.Lock()
		defer reusable.mu.Unlock()
		reusable.finished = append(reusable.finished, dsn)
	})
	return s
}

// takeFinished returns the template's name and the database of a finished test. Both are empty if there is no such
// database. The newest one is never taken, because its last connections may still be closing.
func takeFinished(t testing.TB) (template, dsn string) {
	t.Helper()
	reusable.mu.Lock()
	defer reusable.mu.Unlock()
	if len(reusable.finished) < 2 {
		return "", ""
	}
	if reusable.template == "" {
		s := NewStores(t)
		s.Connect()
		reusable.template = Must(mysql.ParseDSN(s.MySQLDSN))(t).DBName
	}
	dsn, reusable.finished = reusable.finished[0], reusable.finished[1:]
	return reusable.template, dsn
}

// reset gives a database the rows of the template, and a new installation ID. The new ID gives the next test its own
// Redis keys. The result is false if the last test has changed the schema, or has left a connection open.
func reset(t testing.TB, dsn, template string) bool {
	t.Helper()
	ctx := t.Context()
	db := Must(sqlx.Open("mysql", dsn+"?multiStatements=true&interpolateParams=true"))(t)
	defer db.Close()
	db.SetMaxOpenConns(1)

	name := Must(mysql.ParseDSN(dsn))(t).DBName
	const leftovers = `SELECT (SELECT COUNT(*) FROM information_schema.triggers WHERE event_object_schema = ?) +
		(SELECT COUNT(*) FROM information_schema.processlist WHERE db = ? AND id <> CONNECTION_ID())`
	var left int
	Check(t, db.GetContext(ctx, &left, leftovers, name, name))
	columns := Must(columnsOf(ctx, db, template))(t)
	if left > 0 || fmt.Sprint(Must(columnsOf(ctx, db, name))(t)) != fmt.Sprint(columns) {
		return false
	}

	var rows, counters strings.Builder
	for i, c := range columns {
		if i == 0 || c.Table != columns[i-1].Table {
			fmt.Fprintf(&rows, "DELETE FROM %s; INSERT INTO %[1]s SELECT * FROM %s.%[1]s;", c.Table, template)
		}
		if c.Extra == "auto_increment" {
			fmt.Fprintf(&counters, "ALTER TABLE %s AUTO_INCREMENT = 1;", c.Table)
		}
	}
	const newID = `UPDATE installation SET id = LOWER(HEX(RANDOM_BYTES(4)));`
	Must(db.ExecContext(ctx, "BEGIN;"+rows.String()+newID+"COMMIT;"+counters.String()))(t)
	return true
}

type column struct {
	Table string `db:"t"`
	Name  string `db:"n"`
	Type  string `db:"c"`
	Extra string `db:"e"`
}

func columnsOf(ctx context.Context, db *sqlx.DB, database string) (columns []column, err error) {
	const query = `SELECT table_name AS t, column_name AS n, column_type AS c, extra AS e
		FROM information_schema.columns WHERE table_schema = ? ORDER BY table_name, ordinal_position`
	err = db.SelectContext(ctx, &columns, query, database)
	return columns, err
}
