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

// Texts for [Link.LoseReply] and [Link.Swallow]. Each picks out a request at which
// a fault does the most harm.
const (
	Commit  = "\x03COMMIT"                  // the end of a MySQL transaction
	Script  = ":gate:pending"               // any script on a gate, by one of its keys
	Reserve = "\r\n100000\r\n$3\r\n100\r\n" // reserve.lua, by its first two arguments
	Receipt = "REPLACE INTO receipts"       // a door's write to MySQL
	Enqueue = "orders:record"               // the task that names receipts
)

// Link is a network path to a server, through toxiproxy, that can be made to fail.
type Link struct {
	Address string
	proxy   *toxiproxy.Proxy
	wire    *tripwire
}

var registerTripwire = sync.OnceFunc(func() { toxics.Register("tripwire", new(tripwire)) })

// NewLink starts a link to the server at that address.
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
	return l, l.Mend()
}

// Cut ends every connection, and refuses new ones.
func (l *Link) Cut() { l.proxy.Stop() }

// Mend takes connections again.
func (l *Link) Mend() error { return l.proxy.Start() }

// Delay holds each of the server's answers back for so long, until undo is called.
func (l *Link) Delay(ctx context.Context, d time.Duration) (undo func() error, err error) {
	toxic := fmt.Sprintf(`{"name": "delay", "type": "latency", "attributes": {"latency": %d}}`, d.Milliseconds())
	_, err = l.proxy.Toxics.AddToxicJson(strings.NewReader(toxic))
	return func() error { return l.proxy.Toxics.RemoveToxic(ctx, "delay") }, err
}

// LoseReply passes the next request that has the text on to the server, and cuts
// its connection before the answer. The channel closes when that has happened.
func (l *Link) LoseReply(text string) <-chan struct{} { return l.wire.arm("", text, loseReply) }

// LoseCommit is [Link.LoseReply] for the commit of the next transaction that has the text.
func (l *Link) LoseCommit(text string) <-chan struct{} { return l.wire.arm(text, Commit, loseReply) }

// Swallow keeps the next request that has the text from the server, and all that
// follows on its connection. The server sees a client that has gone silent.
func (l *Link) Swallow(text string) <-chan struct{} { return l.wire.arm("", text, swallow) }
