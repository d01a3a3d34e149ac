package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/client"
	"doorbuster/test/servers"
)

// waitTimeout is the longest time that a scenario waits for Doorbuster to reach an expected state.
const waitTimeout = 5 * time.Minute

// The storefront constant is the CORS origin that the door allows.
const storefront = "https://shop.example"

// An environment contains what all scenarios share: the MySQL and Redis servers, and the doorbuster binary.
type environment struct {
	options
	dir, binary string
	released    string // the path of the previous release's binary; empty until a scenario needs it
	mysql       *servers.MySQL
	redis       *servers.Redis
}

func newEnvironment(ctx context.Context, o options) (env *environment, err error) {
	env = &environment{options: o}
	env.dir, err = os.MkdirTemp("", "doorbuster-bench-")
	if err != nil {
		return nil, err
	}
	dir := env.dir
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir) // a leftover temporary directory is harmless
		}
	}()
	env.binary, err = servers.Build(ctx, env.dir)
	if err != nil {
		return nil, err
	}
	// Redis and MySQL are configured as in docker-compose.yml. MySQL keeps its default durability settings.
	env.redis, err = servers.StartRedis(ctx, env.dir, "--appendonly", "yes", "--appendfsync", "always")
	if err != nil {
		return nil, err
	}
	env.mysql, err = servers.StartMySQL(ctx, env.dir, "--innodb-buffer-pool-size=1G")
	if err != nil {
		env.redis.Close()
		return nil, err
	}
	return env, nil
}

func (env *environment) close() {
	env.mysql.Close()
	env.redis.Close()
	_ = os.RemoveAll(env.dir) // a leftover temporary directory is harmless
}

// scenarioRun is one run of one scenario, with an empty database and an empty Redis.
type scenarioRun struct {
	*environment
	ctx          context.Context
	name         string
	installation servers.Installation
	db           *sqlx.DB
	processes    []*servers.Process
	servers      []*httptest.Server

	door, worker *servers.Doorbuster
	admin        client.Client
}

// runScenario runs a scenario once. Afterwards, it empties MySQL and Redis for the next scenario.
func (env *environment) runScenario(ctx context.Context, s scenario) (figures, error) {
	dsn, err := servers.NewDatabase(ctx, env.mysql.DSN())
	if err != nil {
		return nil, err
	}
	run := &scenarioRun{
		environment:  env,
		ctx:          ctx,
		name:         s.name,
		installation: servers.Installation{Binary: env.binary, Dir: env.dir, DSN: dsn, RedisURL: env.redis.URL()},
	}
	run.db, err = sqlx.Open("mysql", dsn)
	if err != nil {
		return nil, err
	}
	result, err := s.run(run)
	for _, p := range run.processes {
		p.Kill()
		if err != nil {
			fmt.Fprint(os.Stderr, p.Output())
		}
	}
	for _, server := range run.servers {
		server.Close()
	}
	_, dropErr := run.db.ExecContext(ctx, "DROP DATABASE "+path.Base(dsn))
	closeErr := run.db.Close()
	flushErr := env.redis.Client.FlushAll(ctx).Err()
	return result, errors.Join(err, dropErr, closeErr, flushErr)
}

// The method `start` starts a door and a worker, as two processes with default settings.
func (s *scenarioRun) start() (err error) {
	s.door, err = s.launch("api")
	if err != nil {
		return err
	}
	s.admin = client.Client{URL: s.door.AdminURL, Key: servers.AdminKey}
	s.worker, err = s.launch("worker")
	return err
}

func (s *scenarioRun) launch(command string) (*servers.Doorbuster, error) {
	d, err := s.installation.Launch(command, "DOORBUSTER_CORS_ORIGINS="+storefront)
	if err != nil {
		return nil, err
	}
	s.processes = append(s.processes, d.Process)
	return d, d.Ready(s.ctx)
}

// startReference starts one of the simple order servers that the benchmark compares with Doorbuster, and returns the
// server's URL. To start the server, the benchmark runs its own executable as a second process.
func (s *scenarioRun) startReference(name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	address := servers.FreeAddress()
	env := []string{"LISTEN=" + address, "DSN=" + s.installation.DSN, "REDIS=" + s.redis.Address}
	p, err := servers.Start(s.dir, env, self, "-reference", name)
	if err != nil {
		return "", err
	}
	s.processes = append(s.processes, p)
	return "http://" + address, p.Await(s.ctx, func() error { return servers.Reachable(s.ctx, address) })
}

// The method `count` runs an SQL query that returns a single number.
func (s *scenarioRun) count(query string) (n int, err error) {
	err = s.db.GetContext(s.ctx, &n, query)
	return n, err
}

// The method `await` repeats an SQL query until the result equals `target`. The method fails if the result exceeds
// `target`, or if waitTimeout has passed.
func (s *scenarioRun) await(query string, target int) error {
	start := time.Now()
	for {
		n, err := s.count(query)
		switch {
		case err != nil:
			return err
		case n == target:
			return nil
		case n > target || time.Since(start) > waitTimeout:
			return fmt.Errorf("the query %s returned %d, want %d", query, n, target)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
