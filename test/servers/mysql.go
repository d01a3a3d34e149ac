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

// MySQL is a private MySQL or MariaDB, whose root has no password.
type MySQL struct {
	*Process
	Address string
	Root    *sqlx.DB
}

// StartMySQL starts a server with its default settings, but for the arguments.
// DOORBUSTER_TEST_MYSQL_SERVER chooses the program.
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
	// A socket's path must be short, and dir may not be.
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

// initialize makes the data directory that the arguments name.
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

// DSN returns root's DSN, with no database.
func (m *MySQL) DSN() string { return "root@tcp(" + m.Address + ")/" }

// Ready waits until the server answers.
func (m *MySQL) Ready(ctx context.Context) error {
	return m.Await(ctx, func() error { return m.Root.PingContext(ctx) })
}

// Close ends the server.
func (m *MySQL) Close() {
	_ = m.Root.Close() // the server is going anyway
	m.Kill()
}

// NewDatabase makes an empty database on the server that the DSN names, and
// returns its own DSN.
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

// Hasty returns the arguments for a server that need not survive a power cut.
// It still keeps every commit when only its process is killed.
func Hasty() []string {
	return []string{
		"--innodb-flush-log-at-trx-commit=2",
		"--skip-log-bin",
		"--innodb-doublewrite=0",
		"--innodb-file-per-table=0",
	}
}
