package servers

import (
	"bytes"
	"sync/atomic"

	"github.com/Shopify/toxiproxy/v2/toxics"
)

// An effect is a kind of network fault that a test can inject.
type effect int

const (
	loseReply effect = iota // the server gets the request, and then the connection is cut
	swallow                 // the server gets neither this request nor later requests on the connection
)

// A trap injects a fault into one request: the first request that contains the value of the field "text".
type trap struct {
	text      []byte
	after     []byte // if not empty, the trap applies only to a connection that has sent these bytes
	effect    effect
	triggered chan struct{}
}

// The type "tripwire" is a toxiproxy plugin (a "toxic"). It injects a network fault when a request contains a chosen
// text. All connections through one proxy (a [Link]) share one tripwire.
type tripwire struct{ trap atomic.Pointer[trap] }

// The method "arm" schedules the network fault "e" for the next request that contains "text". If "after" is not empty,
// the same connection must also have sent that string. The returned channel is closed when the fault happens.
func (w *tripwire) arm(after, text string, e effect) <-chan struct{} {
	t := &trap{text: []byte(text), after: []byte(after), effect: e, triggered: make(chan struct{})}
	w.trap.Store(t)
	return t.triggered
}

// take checks whether data contains t.text. If so, take removes the trap t from the tripwire and returns t. Otherwise,
// take returns nil.
func (w *tripwire) take(t *trap, data []byte) *trap {
	if t == nil || !bytes.Contains(data, t.text) {
		return nil
	}
	if !w.trap.CompareAndSwap(t, nil) {
		return nil // another connection triggered the trap first
	}
	return t
}

// Pipe forwards the requests of one connection to the server. If a test has scheduled a network fault with
// [tripwire.arm], Pipe injects the fault when a request contains the text that the test chose.
func (w *tripwire) Pipe(stub *toxics.ToxicStub) {
	swallowing := false
	// A scheduled fault (a "trap") applies to a connection only once the connection has sent a certain text, which is
	// stored in "trap.after". When this connection sends that text, "primed" is set to the fault.
	var primed *trap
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

// hangUp closes a connection, and discards any further data from the client. If nothing read that data, the toxiproxy
// goroutine that forwards the data would block forever.
func hangUp(stub *toxics.ToxicStub) {
	stub.Close()
	for range stub.Input {
		continue
	}
}
