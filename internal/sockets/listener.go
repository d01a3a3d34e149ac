// Package sockets bounds a listener's connections, and lets those that have no request give way to newcomers.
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
	// minIdleTime is how long a connection may be without a request before it has to give way.
	minIdleTime = 250 * time.Millisecond
	// retryInterval is how often a full listener looks for room.
	retryInterval = 20 * time.Millisecond
)

// Listener accepts up to a number of connections, each of which is a [Conn].
type Listener struct {
	net.Listener
	limit   int
	start   time.Time
	crowded atomic.Bool
	closed  atomic.Bool

	mu   sync.Mutex
	open map[*Conn]struct{}
}

// Bound returns a listener that keeps at most so many connections.
func Bound(socket net.Listener, connections int) *Listener {
	return &Listener{Listener: socket, limit: connections, start: time.Now(), open: map[*Conn]struct{}{}}
}

// Accept returns the next connection, once there is room for it.
func (l *Listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	for isResourceShortage(err) { // a server would stop for good
		l.evict()
		time.Sleep(retryInterval)
		accepted, err = l.Listener.Accept()
	}
	if err != nil {
		return nil, err
	}
	l.makeRoom()
	c := &Conn{Conn: accepted, buffered: bufio.NewReaderSize(accepted, readBufferSize), listener: l}
	c.Idle()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[c] = struct{}{}
	return c, nil
}

func isResourceShortage(err error) bool {
	exhausted := []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM}
	return slices.ContainsFunc(exhausted, func(shortage error) bool { return errors.Is(err, shortage) })
}

// Crowded reports whether a newcomer is waiting while every connection is in use. The server should then
// close each after its answer.
func (l *Listener) Crowded() bool { return l.crowded.Load() }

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

// evict closes those that have been without a request for longest, and returns how many. It takes several,
// so that looking through all of them is not the cost of each newcomer.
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
			_ = oldest.conn.Drop() // it may have closed meanwhile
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

// Close stops accepting, and leaves the connections open.
func (l *Listener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

// DropAll closes every connection.
func (l *Listener) DropAll() {
	for _, c := range l.connections() {
		_ = c.Drop() // it may have closed meanwhile
	}
}
