// Package sockets limits how many connections a listener keeps open. At the limit, the listener closes idle connections
// to make room for new connections.
package sockets

import (
	"bufio"
	"cmp"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// minIdleTime is how long a connection must have been idle before the listener may close the connection to make
	// room.
	minIdleTime = 250 * time.Millisecond
	// retryInterval is how long a full listener waits before it tries again to make room for a new connection.
	retryInterval = 20 * time.Millisecond
)

// Listener is a net.Listener with a limit on open connections. Every connection that it returns is a [Conn].
type Listener struct {
	net.Listener
	limit   int
	start   time.Time
	crowded atomic.Bool
	closed  atomic.Bool

	mu   sync.Mutex
	open map[*Conn]struct{}
}

// Limit wraps socket in a listener that keeps at most the given number of connections open.
func Limit(socket net.Listener, connections int) *Listener {
	return &Listener{Listener: socket, limit: connections, start: time.Now(), open: map[*Conn]struct{}{}}
}

// Accept returns the next connection. If the listener is full, Accept closes idle connections to make room. If no
// connection is idle for long enough, Accept waits until there is room.
func (l *Listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	// Retry if the process has run out of files or memory. Returning that error would stop the HTTP server permanently.
	for isResourceShortage(err) {
		l.evict()
		time.Sleep(retryInterval)
		accepted, err = l.Listener.Accept()
	}
	if err != nil {
		return nil, err
	}
	l.makeRoom()
	limitUnsent(accepted)
	c := &Conn{Conn: accepted, buffered: bufio.NewReaderSize(accepted, readBufferSize), listener: l}
	c.MarkIdle()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[c] = struct{}{}
	return c, nil
}

func isResourceShortage(err error) bool {
	exhausted := []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM}
	return slices.ContainsFunc(exhausted, func(shortage error) bool { return errors.Is(err, shortage) })
}

// Full reports whether a new connection is waiting because the listener is at its limit and has no idle connection to
// close. While Full is true, the server should close each connection after sending the response.
func (l *Listener) Full() bool { return l.crowded.Load() }

func (l *Listener) makeRoom() {
	for l.count() >= l.limit && !l.closed.Load() {
		if l.evict() == 0 {
			l.crowded.Store(true)
			time.Sleep(retryInterval)
		}
	}
	l.crowded.Store(false)
}

func (l *Listener) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.open)
}

// evict closes the connections that have been idle for the longest time, and returns the number of closed connections.
// Finding these connections requires a slow scan of all connections. To make scans rare, one call closes many
// connections: up to about 2% of the connection limit.
func (l *Listener) evict() (closed int) {
	type candidate struct {
		conn  *Conn
		since int64
	}
	var idle []candidate
	cutoff := l.now() - int64(minIdleTime)
	for _, c := range l.connections() {
		if since := c.idleSince.Load(); since != busy && since <= cutoff {
			idle = append(idle, candidate{conn: c, since: since})
		}
	}
	slices.SortFunc(idle, func(a, b candidate) int { return cmp.Compare(a.since, b.since) })
	for _, oldest := range idle[:min(len(idle), 1+l.limit/50)] {
		if oldest.conn.idleSince.Load() == oldest.since {
			_ = oldest.conn.Drop() // ignore the error, because the connection may already be closed
			closed++
		}
	}
	return closed
}

func (l *Listener) now() int64 { return int64(time.Since(l.start)) }

func (l *Listener) connections() []*Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.open))
}

func (l *Listener) remove(c *Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, c)
}

// Close stops accepting new connections. Existing connections stay open.
func (l *Listener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

// DropAll closes every connection.
func (l *Listener) DropAll() {
	for _, c := range l.connections() {
		_ = c.Drop() // ignore the error, because the connection may already be closed
	}
}
