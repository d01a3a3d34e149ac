package sockets

import (
	"bufio"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// busy stands in for the time since which a connection has been idle.
const busy = -1

// Conn is a connection whose server says when it has a request in hand.
type Conn struct {
	net.Conn
	buffered  *bufio.Reader
	listener  *Listener
	idleSince atomic.Int64 // from the listener's start
	lingers   atomic.Bool
}

// readBufferSize is what most requests fit in. fasthttp waits for one by reading a single byte, and this saves it the
// second system call for the rest.
const readBufferSize = 2 << 10

func (c *Conn) Read(buffer []byte) (int, error) { return c.buffered.Read(buffer) }

// Busy keeps the connection from having to give way.
func (c *Conn) Busy() { c.idleSince.Store(busy) }

// Idle starts the time in which the connection is without a whole request.
func (c *Conn) Idle() { c.idleSince.Store(c.listener.now()) }

// Linger says that the client may still be sending. A plain close would then reset the connection, and the
// client could lose the answer.
func (c *Conn) Linger() { c.lingers.Store(true) }

// CloseWrite tells the client that nothing more will come.
func (c *Conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// Close closes the connection, after a moment if it is to linger.
func (c *Conn) Close() error {
	const lingerTime = 500 * time.Millisecond
	if c.lingers.Swap(false) && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.Conn) // until the client closes, or the moment is over
	}
	return c.Drop()
}

// Drop closes the connection at once.
func (c *Conn) Drop() error {
	defer c.listener.remove(c)
	return c.Conn.Close()
}
