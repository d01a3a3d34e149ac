package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/test/servers"
)

const connections = 256

// hall is what all scenarios share: the servers and the product's binary.
type hall struct {
	options
	dir, binary string
	mysql       *servers.MySQL
	redis       *servers.Redis
}

func newHall(ctx context.Context, o options) (h *hall, err error) {
	h = &hall{options: o}
	if h.dir, err = os.MkdirTemp("", "doorbuster-bench-"); err != nil {
		return nil, err
	}
	if h.binary, err = servers.Build(ctx, h.dir); err != nil {
		return nil, err
	}
	// Both are set up as in docker-compose.yml. MySQL's durability is its default.
	if h.redis, err = servers.StartRedis(ctx, h.dir, "--appendonly", "yes"); err != nil {
		return nil, err
	}
	if h.mysql, err = servers.StartMySQL(ctx, h.dir, "--innodb-buffer-pool-size=1G"); err != nil {
		h.redis.Close()
		return nil, err
	}
	return h, nil
}

func (h *hall) close() {
	h.mysql.Close()
	h.redis.Close()
	_ = os.RemoveAll(h.dir) // it is in the system's temporary directory
}

// stage is one run of one scenario, with an empty database and Redis.
type stage struct {
	*hall
	ctx          context.Context
	name         string
	installation servers.Installation
	db           *sqlx.DB
	processes    []*servers.Process

	door, worker *servers.Doorbuster
	admin        client.Client
}

func (h *hall) perform(ctx context.Context, s scenario) (figures, error) {
	dsn, err := servers.NewDatabase(ctx, h.mysql.DSN())
	if err != nil {
		return nil, err
	}
	st := &stage{hall: h, ctx: ctx, name: s.name, installation: servers.Installation{
		Binary: h.binary, Dir: h.dir, DSN: dsn, RedisURL: h.redis.URL(),
	}}
	if st.db, err = sqlx.Open("mysql", dsn); err != nil {
		return nil, err
	}
	found, err := s.run(st)
	for _, p := range st.processes {
		if p.Kill(); err != nil {
			fmt.Fprint(os.Stderr, p.Output())
		}
	}
	_, dropped := st.db.ExecContext(ctx, "DROP DATABASE "+path.Base(dsn))
	return found, errors.Join(err, dropped, st.db.Close(), h.redis.Client.FlushAll(ctx).Err())
}

// start starts a door and a worker, as two processes with default settings.
func (s *stage) start() (err error) {
	if s.door, err = s.launch("api"); err != nil {
		return err
	}
	s.admin = client.Client{URL: s.door.AdminURL, Key: servers.AdminKey}
	s.worker, err = s.launch("worker")
	return err
}

func (s *stage) launch(command string) (*servers.Doorbuster, error) {
	d, err := s.installation.Launch(command)
	if err != nil {
		return nil, err
	}
	s.processes = append(s.processes, d.Process)
	return d, d.Ready(s.ctx)
}

// startReference starts this program again as a reference, and returns its URL.
func (s *stage) startReference(name string) (string, error) {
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

// timed returns the usual load: every connection busy for the set time.
func (s *stage) timed(url string) crowd.Load {
	const bound = 5_000_000
	return crowd.Load{Doors: []string{url}, Connections: connections, Visits: bound, Duration: s.duration}
}

func counted(url string, visits int) crowd.Load {
	return crowd.Load{Doors: []string{url}, Connections: connections, Visits: visits}
}

// count runs a query for one number.
func (s *stage) count(query string) (n int, err error) {
	err = s.db.GetContext(s.ctx, &n, query)
	return n, err
}

// await runs a query until its number reaches the target.
func (s *stage) await(query string, target int) error {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		n, err := s.count(query)
		switch {
		case err != nil || n == target:
			return err
		case n > target || time.Since(start) > 5*time.Minute:
			return fmt.Errorf("%s is %d, not %d", query, n, target)
		}
	}
}

// want fails unless a visit got that answer.
func want(got, wanted string) error {
	if got != wanted {
		return fmt.Errorf("a request was answered %s, not %s", got, wanted)
	}
	return nil
}

func rate(n int, d time.Duration) float64 { return float64(n) / d.Seconds() }

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
