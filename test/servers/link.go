package servers

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// What a client says at the moments at which a fault is most telling.
const (
	Commit  = "\x03COMMIT"
	Script  = "}:pending"
	Reserve = "\r\n100000\r\n$3\r\n100\r\n" // its first arguments
	Enqueue = "orders:record"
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
	l.proxy = toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "link", l.Address, server)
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
	_, err = l.proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"name": "delay", "type": "latency", "attributes": {"latency": %d}}`, d.Milliseconds())))
	return func() error { return l.proxy.Toxics.RemoveToxic(ctx, "delay") }, err
}

// LoseReply passes the next request that has the text on to the server, and cuts
// its connection before the answer. The channel closes when that has happened.
func (l *Link) LoseReply(text string) <-chan struct{} { return l.arm(text, true) }

// Swallow keeps the next request that has the text from the server, and all that
// follows on its connection. The server sees a client that has gone silent.
func (l *Link) Swallow(text string) <-chan struct{} { return l.arm(text, false) }

func (l *Link) arm(text string, pass bool) <-chan struct{} {
	t := &trap{text: []byte(text), pass: pass, sprung: make(chan struct{})}
	l.wire.trap.Store(t)
	return t.sprung
}

type trap struct {
	text   []byte
	pass   bool
	sprung chan struct{}
}

// tripwire is a toxic that springs a trap on what a client says.
type tripwire struct{ trap atomic.Pointer[trap] }

func (w *tripwire) Pipe(stub *toxics.ToxicStub) {
	for silent := false; ; {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			t := w.trap.Load()
			hit := t != nil && bytes.Contains(chunk.Data, t.text) && w.trap.CompareAndSwap(t, nil)
			if silent = silent || hit && !t.pass; !silent {
				stub.Output <- chunk
			}
			if hit {
				close(t.sprung)
			}
			if hit && t.pass {
				stub.Close()
				for range stub.Input { // or the link's reader would never end
					continue
				}
				return
			}
		}
	}
}
