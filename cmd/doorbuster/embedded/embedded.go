// Package embedded runs miniredis and SQLite inside the process, as substitutes for Redis and MySQL. The demo always
// uses these substitutes. Tests use them if the machine has no real Redis and MySQL.
package embedded

import (
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	_ "modernc.org/sqlite" // registers the database/sql driver "sqlite"
)

// Redis is a running miniredis server.
type Redis struct {
	URL     string
	server  *miniredis.Miniredis
	stop    chan struct{}
	ticking sync.WaitGroup
}

// StartRedis starts a miniredis on a free loopback port.
func StartRedis() (*Redis, error) {
	server, err := miniredis.Run()
	if err != nil {
		return nil, fmt.Errorf("starting miniredis: %w", err)
	}
	r := &Redis{URL: "redis://" + server.Addr(), server: server, stop: make(chan struct{})}
	r.ticking.Go(r.expireKeys)
	return r, nil
}

// expireKeys advances miniredis's clock regularly to match real time. Without this, keys in miniredis would never
// expire.
func (r *Redis) expireKeys() {
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	last := time.Now()
	for {
		select {
		case now := <-ticker.C:
			r.server.FastForward(now.Sub(last))
			last = now
		case <-r.stop:
			return
		}
	}
}

// Close stops the server.
func (r *Redis) Close() {
	close(r.stop)
	r.ticking.Wait()
	r.server.Close()
}

// OpenSQLite opens the SQLite database in dir. The database file is created if it does not exist.
func OpenSQLite(dir string) (*sql.DB, error) {
	settings := url.Values{
		"_pragma":      {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(OFF)"},
		"_txlock":      {"immediate"},
		"_time_format": {"sqlite"},
	}
	file := url.URL{
		Scheme:   "file",
		OmitHost: true,
		Path:     filepath.ToSlash(filepath.Join(dir, "ledger.db")),
		RawQuery: settings.Encode(),
	}
	db, err := sql.Open("sqlite", file.String())
	if err != nil {
		return nil, fmt.Errorf("opening SQLite: %w", err)
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	return db, nil
}
