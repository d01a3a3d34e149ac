package sockets

import (
	"bufio"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// The constant "busy" is the value of Conn.idleSince while the server is handling a request on the connection.
const busy = -1

// Conn is a connection that a [Listener] has accepted. The HTTP server must call [Conn.MarkBusy] and [Conn.MarkIdle],
// so that the listener knows which connections are idle. The listener may evict (close) an idle connection to make room
// for a new connection.
type Conn struct {
	net.Conn
	buffered  *bufio.Reader
	listener  *Listener
	idleSince atomic.Int64 // when the connection became idle, in nanoseconds since the listener started
	lingers   atomic.Bool
}

// readBufferSize is large enough for most requests. The HTTP library fasthttp first asks for one byte of a request, and
// then for the rest. For the first byte, the buffered reader already reads ahead from the socket. So the rest usually
// comes from the buffer, without another system call.
const readBufferSize = 2 << 10

func (c *Conn) Read(buffer []byte) (int, error) { return c.buffered.Read(buffer) }

// MarkBusy marks the connection as handling a request. The listener never closes a busy connection to make room for a
// new connection.
func (c *Conn) MarkBusy() { c.idleSince.Store(busy) }

// MarkIdle marks the connection as waiting for a complete request. After minIdleTime, the listener may close the
// connection to make room for a new connection.
func (c *Conn) MarkIdle() { c.idleSince.Store(c.listener.now()) }

// Linger makes [Conn.Close] briefly read and discard incoming data before closing the connection. Call Linger if the
// client may still be sending. Closing a socket with unread data causes a TCP reset, and the client could lose the
// response.
func (c *Conn) Linger() { c.lingers.Store(true) }

// CloseWrite closes the sending side of a TCP connection, so that the client reads EOF.
func (c *Conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// Close closes the connection. If [Conn.Linger] was called, Close first waits up to 500 ms for the client to
// disconnect.
func (c *Conn) Close() error {
	const lingerTime = 500 * time.Millisecond
	if c.lingers.Swap(false) && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		// Discard incoming data until the client closes the connection or the read deadline passes.
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	return c.Drop()
}

// Drop closes the connection immediately, even if [Conn.Linger] was called.
func (c *Conn) Drop() error {
	defer c.listener.remove(c)
	return c.Conn.Close()
}
