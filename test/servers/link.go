package servers

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// These constants are arguments for [Link.LoseReply] and [Link.DropRequest]. Each constant is a piece of text that
// appears in one kind of request to MySQL or Redis. These requests can change data. After a network fault, the sender
// does not know whether the change was made.
const (
	Commit  = "\x03COMMIT"                  // the commit of a MySQL transaction
	Script  = ":gate:pending"               // any Lua script of a gate, identified by one of its keys
	Reserve = "\r\n100000\r\n$3\r\n100\r\n" // the script reserve.lua, identified by its first two arguments
	Receipt = "REPLACE INTO receipts"       // a door's write of receipts to MySQL
	Enqueue = "orders:record"               // enqueuing the task that tells workers about new receipts
)

// Link is a TCP proxy in front of a server. Tests use it to inject network faults. It is built on toxiproxy.
type Link struct {
	Address string
	proxy   *toxiproxy.Proxy
	wire    *tripwire
}

var registerTripwire = sync.OnceFunc(func() { toxics.Register("tripwire", new(tripwire)) })

// NewLink starts a proxy that forwards connections to the address given in server.
func NewLink(server string) (*Link, error) {
	registerTripwire()
	l := &Link{Address: FreeAddress()}
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l.proxy = toxiproxy.NewProxy(owner, "link", l.Address, server)
	added, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type": "tripwire", "stream": "upstream"}`))
	if err != nil {
		return nil, err
	}
	l.wire, _ = added.Toxic.(*tripwire)
	return l, l.Restore()
}

// Cut closes every connection, and refuses new connections.
func (l *Link) Cut() { l.proxy.Stop() }

// Restore makes the link accept connections again after [Link.Cut].
func (l *Link) Restore() error { return l.proxy.Start() }

// Delay delays each of the server's responses by d, until undo is called.
func (l *Link) Delay(ctx context.Context, d time.Duration) (undo func() error, err error) {
	toxic := fmt.Sprintf(`{"name": "delay", "type": "latency", "attributes": {"latency": %d}}`, d.Milliseconds())
	_, err = l.proxy.Toxics.AddToxicJson(strings.NewReader(toxic))
	return func() error { return l.proxy.Toxics.RemoveToxic(ctx, "delay") }, err
}

// LoseReply waits for the next request that contains the given text. The server receives that request, but the
// connection is closed before the client receives the response. The returned channel is then closed too.
func (l *Link) LoseReply(text string) <-chan struct{} { return l.wire.arm("", text, loseReply) }

// LoseCommit waits for the next transaction that contains the given text. MySQL receives the COMMIT of that
// transaction, but the client gets no response. The returned channel is then closed.
func (l *Link) LoseCommit(text string) <-chan struct{} { return l.wire.arm(text, Commit, loseReply) }

// DropRequest drops the next request that contains the given text, and everything that the client sends later on that
// connection. The connection stays open, so the server sees an idle client.
func (l *Link) DropRequest(text string) <-chan struct{} { return l.wire.arm("", text, swallow) }
