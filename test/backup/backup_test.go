package backup_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func startMySQL(t *testing.T, args ...string) *servers.MySQL {
	t.Helper()
	logged := []string{"--log-bin=binlog", "--innodb-flush-log-at-trx-commit=2", "--innodb-file-per-table=0"}
	server := rig.Must(servers.StartMySQL(t.Context(), t.TempDir(), slices.Concat(logged, args)...))(t)
	t.Cleanup(server.Close)
	return server
}

func execute(t *testing.T, server *servers.MySQL, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		rig.Must(server.Root.ExecContext(t.Context(), statement))(t)
	}
}

// checksums returns the name and checksum of each table in the database, one table per line.
func checksums(t *testing.T, server *servers.MySQL) string {
	t.Helper()
	var lines []string
	rig.Check(t, server.Root.SelectContext(t.Context(), &lines, `SHOW TABLES FROM doorbuster`))
	for i, table := range lines {
		var sum uint64
		rig.Check(t, server.Root.QueryRowContext(t.Context(), "CHECKSUM TABLE doorbuster."+table).Scan(&table, &sum))
		lines[i] = fmt.Sprint(table, " ", sum)
	}
	return strings.Join(lines, "\n")
}

// A backedUp value describes a test sale that has a database dump. Some of the sale's orders are newer than the dump.
type backedUp struct {
	stores    *rig.Stores
	paid      []sale.OrderID
	checksums string
}

// sellAroundADump sells units before and after a database dump, and then stops Doorbuster. Afterwards, MySQL's binary
// log consists of several files. The log also contains changes to a second database.
func sellAroundADump(t *testing.T, o operator, server *servers.MySQL, rootDSN string) backedUp {
	execute(t, server, `CREATE DATABASE doorbuster`)
	execute(t, server, `CREATE DATABASE other`, `CREATE TABLE other.t (n INT PRIMARY KEY)`)
	b := backedUp{stores: rig.StoresOn(t, rootDSN, os.Getenv("DOORBUSTER_TEST_REDIS_URL"), store.Single)}
	b.stores.MySQLDSN = rootDSN + "doorbuster"
	shop := b.stores.Start()
	buyAndPay := func(buyer string) {
		id := shop.Buy(buyer).ID
		shop.Pay(id, "ch_1").Is("200")
		b.paid = append(b.paid, id)
	}
	shop.Open(10, rig.Window(600))
	buyAndPay("ann")
	o.follow("Take a dump")
	buyAndPay("Zoë 'z' \\ 👟")
	o.follow("Copy the log")
	execute(t, server, `INSERT INTO other.t VALUES (1)`, `FLUSH BINARY LOGS`)
	buyAndPay("cat")
	shop.Stop()
	b.checksums = checksums(t, server)
	return b
}

// checkRestoredOn checks that the given MySQL server contains all data that was committed before the restore. It also
// checks that Doorbuster can continue the sale on that server.
func (b backedUp) checkRestoredOn(t *testing.T, server *servers.MySQL, rootDSN string) {
	t.Helper()
	rig.Equal(t, "the tables", checksums(t, server), b.checksums)
	b.stores.MySQLDSN = rootDSN + "doorbuster"
	shop := b.stores.Start()
	defer shop.Stop()
	for _, id := range b.paid {
		shop.Await(id, sale.Confirmed)
	}
	rig.Equal(t, "confirmed", shop.Sale().Totals.Confirmed, int64(len(b.paid)))
	rig.Equal(t, "state", shop.Sale().State, sale.Open)
	rig.Equal(t, "audit", shop.Audit(), "")
}

// damageDatabase waits until the next whole second, and then deletes data. It returns the shell assignment
// "before=TIME", where TIME is the second that it waited for. The runbook's commands use this variable to restore only
// the changes that were made before the deletion.
func damageDatabase(t *testing.T, server *servers.MySQL) string {
	second := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(second))
	execute(t, server, `DELETE FROM doorbuster.orders`, `DROP TABLE doorbuster.journal`)
	return "before=" + second.UTC().Format(time.DateTime)
}

func TestTheRunbookRestoresEveryCommitWithGTIDs(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	gtids := []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}
	if onMariaDB(t) {
		gtids = []string{"--gtid-strict-mode=ON"}
	}
	server := startMySQL(t, gtids...)
	o.logIn(server, "")
	backup := sellAroundADump(t, o, server, server.DSN())
	o.follow("Copy the log")

	t.Log("restoring onto a new server")
	replacement := startMySQL(t, gtids...)
	o.logIn(replacement, "")
	// In production, a scheduled backup job would run the runbook step "Copy the log" on the new server too. The step
	// must fail there. Otherwise, the new server's binary log would overwrite the backup of the old server's binary
	// log.
	_, err := o.try("Copy the log")
	rig.Equal(t, "the new server's log is refused", err != nil, true)
	o.follow("Restore and roll forward")
	backup.checkRestoredOn(t, replacement, replacement.DSN())

	t.Log("restoring onto the same server, which has already executed the GTIDs")
	o.logIn(server, "")
	before := damageDatabase(t, server)
	o.follow("Copy the log")
	o.follow("Restore and roll forward", before)
	backup.checkRestoredOn(t, server, server.DSN())
}

func TestTheRunbookRestoresEveryCommitOfAComposeVolumeWhoseRootPasswordIsLost(t *testing.T) {
	t.Parallel()
	const password = "it's-from-.env"
	o := newOperator(t)
	server, rootDSN := startWithLostPassword(t, password)
	o.logIn(server, password)
	backup := sellAroundADump(t, o, server, rootDSN)

	t.Log("without the first file of the binary log, the restore changes nothing")
	rig.Check(t, os.RemoveAll(filepath.Join(o.home, "log")))
	_, err := o.try("Restore and roll forward")
	rig.Equal(t, "the restore fails", err != nil, true)
	rig.Equal(t, "the tables", checksums(t, server), backup.checksums)

	before := damageDatabase(t, server)
	o.follow("Copy the log")
	o.follow("Restore and roll forward", before)
	backup.checkRestoredOn(t, server, rootDSN)
}

// startWithLostPassword starts a MySQL server with an unknown root password. It then restarts the server and resets the
// password, with the same SQL statements as the Docker Compose setup.
func startWithLostPassword(t *testing.T, password string) (server *servers.MySQL, rootDSN string) {
	dir := t.TempDir()
	statements := filepath.Join(dir, "root-password.sql")
	rig.Check(t, os.WriteFile(statements, nil, 0o600))
	server = startMySQL(t, "--init-file="+statements)
	var data string
	rig.Check(t, server.Root.GetContext(t.Context(), &data, `SELECT @@datadir`))
	execute(t, server, `ALTER USER 'root'@'localhost' IDENTIFIED BY 'lost'`)
	rig.Check(t, server.Root.Close())
	rig.Check(t, server.Stop())

	commandFor := func(data string) string {
		script := exec.CommandContext(t.Context(), "../../deploy/compose/with-root-password", data, "echo", "mysqld")
		script.Env = append(os.Environ(), "TMPDIR="+dir, "MYSQL_ROOT_PASSWORD="+password)
		return strings.TrimSpace(string(rig.Must(script.Output())(t)))
	}
	rig.Equal(t, "the command for a new volume", commandFor(t.TempDir()), "mysqld")
	rig.Equal(t, "the command", commandFor(data), "mysqld --init-file="+statements)

	rootDSN = "root:" + password + "@tcp(" + server.Address + ")/"
	server.Root = rig.Must(sqlx.Open("mysql", rootDSN))(t)
	rig.Check(t, server.Restart())
	rig.Check(t, server.Ready(t.Context()))
	return server, rootDSN
}
