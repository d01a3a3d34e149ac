package servers

import (
	"bytes"
	"sync/atomic"

	"github.com/Shopify/toxiproxy/v2/toxics"
)

// effect is what a trap does to the request that springs it.
type effect int

const (
	loseReply effect = iota // the server gets the request, and then the connection is cut
	swallow                 // the server gets neither the request nor anything after it
)

// trap waits for one request that has the text.
type trap struct {
	text      []byte
	after     []byte // what its connection must have said first, if anything
	effect    effect
	triggered chan struct{}
}

// tripwire is a toxic that springs a trap on what a client says. All of a link's
// connections share it.
type tripwire struct{ trap atomic.Pointer[trap] }

// arm sets a trap, and returns a channel that closes when it has sprung.
func (w *tripwire) arm(after, text string, e effect) <-chan struct{} {
	t := &trap{text: []byte(text), after: []byte(after), effect: e, triggered: make(chan struct{})}
	w.trap.Store(t)
	return t.triggered
}

// take removes and returns the trap if the data springs it, and otherwise returns nil.
func (w *tripwire) take(t *trap, data []byte) *trap {
	if t == nil || !bytes.Contains(data, t.text) {
		return nil
	}
	if !w.trap.CompareAndSwap(t, nil) {
		return nil // another connection came first
	}
	return t
}

// Pipe carries one connection's requests to the server.
func (w *tripwire) Pipe(stub *toxics.ToxicStub) {
	swallowing := false
	var primed *trap // the one that this connection can spring
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			if armed := w.trap.Load(); armed != nil && bytes.Contains(chunk.Data, armed.after) {
				primed = armed
			}
			t := w.take(primed, chunk.Data)
			if t != nil && t.effect == swallow {
				swallowing = true
			}
			if !swallowing {
				stub.Output <- chunk
			}
			if t == nil {
				continue
			}
			close(t.triggered)
			if t.effect == loseReply {
				hangUp(stub)
				return
			}
		}
	}
}

// hangUp ends a connection. It discards what the client still sends, since the
// link's reader would otherwise block forever.
func hangUp(stub *toxics.ToxicStub) {
	stub.Close()
	for range stub.Input {
		continue
	}
}
