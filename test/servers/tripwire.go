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

// The method "arm" schedules the network fault "e" for the next request that contains the argument "text". If the
// argument "after" is not empty, only a connection that has already sent the value of "after" can get the fault. The
// returned channel is closed when the fault happens.
func (w *tripwire) arm(after, text string, e effect) <-chan struct{} {
	t := &trap{text: []byte(text), after: []byte(after), effect: e, triggered: make(chan struct{})}
	w.trap.Store(t)
	return t.triggered
}

// The method "take" checks whether "data" triggers the scheduled network fault "t". If "data" contains t.text, the
// method removes the fault from the schedule and returns the fault. Otherwise, the method returns nil.
func (w *tripwire) take(t *trap, data []byte) *trap {
	if t == nil || !bytes.Contains(data, t.text) {
		return nil
	}
	if !w.trap.CompareAndSwap(t, nil) {
		return nil // another connection has already triggered this network fault
	}
	return t
}

// Pipe forwards the requests of one connection to the server. If a test has scheduled a network fault with
// [tripwire.arm], Pipe injects the fault when a request contains the text that the test chose.
func (w *tripwire) Pipe(stub *toxics.ToxicStub) {
	swallowing := false
	// The variable "primed" is the scheduled network fault that this connection can trigger. The variable is set when
	// the connection sends the text in the fault's field "after".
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

// hangUp closes a connection. It then reads and discards any further data from the client. Without a reader, the
// toxiproxy goroutine that forwards the data would block forever.
func hangUp(stub *toxics.ToxicStub) {
	stub.Close()
	for range stub.Input {
		continue
	}
}
