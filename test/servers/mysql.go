package servers

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
)

// MySQL is a MySQL or MariaDB server that was started for a test. Its root user has no password.
type MySQL struct {
	*Process
	Address string
	Root    *sqlx.DB
}

// StartMySQL starts a server with default settings, which args can override. The environment variable
// DOORBUSTER_TEST_MYSQL_SERVER selects the server program.
func StartMySQL(ctx context.Context, parent string, args ...string) (*MySQL, error) {
	path, err := findProgram("DOORBUSTER_TEST_MYSQL_SERVER", "mysqld", "mariadbd")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "mysql-")
	if err != nil {
		return nil, err
	}
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	if err := initialize(ctx, path, common); err != nil {
		return nil, err
	}
	m := &MySQL{Address: FreeAddress()}
	// The path of a Unix socket must be short, and dir may be too long for that.
	socket := filepath.Join(os.TempDir(), "doorbuster-"+Port(m.Address)+".sock")
	defaults := []string{
		"--bind-address=127.0.0.1",
		"--port=" + Port(m.Address),
		"--pid-file=" + filepath.Join(dir, "pid"),
		"--loose-mysqlx=0",
		"--secure-file-priv=" + dir,
		"--max-connections=1000",
		"--socket=" + socket,
	}
	m.Process, err = Start(dir, nil, path, slices.Concat(common, defaults, args)...)
	if err != nil {
		return nil, err
	}
	if m.Root, err = sqlx.Open("mysql", m.DSN()); err != nil {
		return nil, err
	}
	return m, m.Ready(ctx)
}

// initialize creates the data directory given in args.
func initialize(ctx context.Context, server string, args []string) error {
	version, err := exec.CommandContext(ctx, server, "--version").Output()
	if err != nil {
		return fmt.Errorf("running %s: %w", server, err)
	}
	installer := server
	options := []string{"--initialize-insecure", "--innodb-flush-method=nosync"}
	if strings.Contains(string(version), "MariaDB") {
		installer = "mariadb-install-db"
		options = []string{"--auth-root-authentication-method=normal", "--force"}
	}
	command := exec.CommandContext(ctx, installer, slices.Concat(args, options)...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("making a data directory: %w\n%s", err, output)
	}
	return nil
}

// DSN returns the DSN for the user "root". The DSN has no database name.
func (m *MySQL) DSN() string { return "root@tcp(" + m.Address + ")/" }

// Ready waits until the server answers.
func (m *MySQL) Ready(ctx context.Context) error {
	return m.Await(ctx, func() error { return m.Root.PingContext(ctx) })
}

// Close kills the server.
func (m *MySQL) Close() {
	_ = m.Root.Close() // an error does not matter, because the server is killed next
	m.Kill()
}

// NewDatabase creates an empty database on the server at serverDSN, and returns the DSN of the new database.
func NewDatabase(ctx context.Context, serverDSN string) (string, error) {
	config, err := mysql.ParseDSN(serverDSN)
	if err != nil {
		return "", err
	}
	db, err := sqlx.Open("mysql", serverDSN)
	if err != nil {
		return "", err
	}
	defer db.Close()
	config.DBName = "shop_" + strings.ToLower(rand.Text()[:10])
	_, err = db.ExecContext(ctx, "CREATE DATABASE "+config.DBName)
	return config.FormatDSN(), err
}

// FastMySQLArgs returns arguments that make MySQL faster but less durable. A power failure could lose commits, but
// killing the server's process loses none.
func FastMySQLArgs() []string {
	return []string{
		"--innodb-flush-log-at-trx-commit=2",
		"--skip-log-bin",
		"--innodb-flush-method=nosync", // otherwise a busy disk can block MySQL for longer than a request may take
		"--innodb-doublewrite=0",
		"--innodb-file-per-table=0",
		"--performance-schema=0",
		"--loose-innodb-log-writer-threads=0", // these threads spin, which wastes much time on a machine with few cores
	}
}
