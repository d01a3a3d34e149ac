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
	"doorbuster/test/servers"
)

// patience is how long a scenario waits for the product to catch up.
const patience = 5 * time.Minute

// storefront is the origin of the pages that may call the door.
const storefront = "https://shop.example"

// hall is what all scenarios share: the servers and the product's binary.
type hall struct {
	options
	dir, binary string
	released    string // the last release's binary, once a scenario has needed it
	mysql       *servers.MySQL
	redis       *servers.Redis
}

func newHall(ctx context.Context, o options) (h *hall, err error) {
	h = &hall{options: o}
	h.dir, err = os.MkdirTemp("", "doorbuster-bench-")
	if err != nil {
		return nil, err
	}
	dir := h.dir
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir) // it is in the system's temporary directory
		}
	}()
	h.binary, err = servers.Build(ctx, h.dir)
	if err != nil {
		return nil, err
	}
	// Both are set up as in docker-compose.yml. MySQL's durability is its default.
	h.redis, err = servers.StartRedis(ctx, h.dir, "--appendonly", "yes", "--appendfsync", "always")
	if err != nil {
		return nil, err
	}
	h.mysql, err = servers.StartMySQL(ctx, h.dir, "--innodb-buffer-pool-size=1G")
	if err != nil {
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

// perform runs a scenario once, and leaves the servers empty for the next.
func (h *hall) perform(ctx context.Context, s scenario) (figures, error) {
	dsn, err := servers.NewDatabase(ctx, h.mysql.DSN())
	if err != nil {
		return nil, err
	}
	st := &stage{
		hall:         h,
		ctx:          ctx,
		name:         s.name,
		installation: servers.Installation{Binary: h.binary, Dir: h.dir, DSN: dsn, RedisURL: h.redis.URL()},
	}
	st.db, err = sqlx.Open("mysql", dsn)
	if err != nil {
		return nil, err
	}
	found, err := s.run(st)
	for _, p := range st.processes {
		p.Kill()
		if err != nil {
			fmt.Fprint(os.Stderr, p.Output())
		}
	}
	_, dropErr := st.db.ExecContext(ctx, "DROP DATABASE "+path.Base(dsn))
	closeErr := st.db.Close()
	flushErr := h.redis.Client.FlushAll(ctx).Err()
	return found, errors.Join(err, dropErr, closeErr, flushErr)
}

// start starts a door and a worker, as two processes with default settings.
func (s *stage) start() (err error) {
	s.door, err = s.launch("api")
	if err != nil {
		return err
	}
	s.admin = client.Client{URL: s.door.AdminURL, Key: servers.AdminKey}
	s.worker, err = s.launch("worker")
	return err
}

func (s *stage) launch(command string) (*servers.Doorbuster, error) {
	d, err := s.installation.Launch(command, "DOORBUSTER_CORS_ORIGINS="+storefront)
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

// count runs a query for one number.
func (s *stage) count(query string) (n int, err error) {
	err = s.db.GetContext(s.ctx, &n, query)
	return n, err
}

// await runs a query until its number reaches the target.
func (s *stage) await(query string, target int) error {
	start := time.Now()
	for {
		n, err := s.count(query)
		switch {
		case err != nil:
			return err
		case n == target:
			return nil
		case n > target || time.Since(start) > patience:
			return fmt.Errorf("%s is %d, not %d", query, n, target)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
