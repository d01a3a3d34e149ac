package rest

import (
	"container/list"
	"net/http"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

// A response stays in memory until the client has read it, and a client may never read it. Each connection has room for
// a small response. All larger responses of one server must fit into one budget together. When the budget is full, the
// server closes the connections whose responses have waited longest. A client that reads normally finishes long before
// its response is the oldest.
const (
	smallResponse = 4 << 10
	budgetBytes   = 32 << 20
)

// A block is a piece of memory that must be kept while one or more responses are being sent.
type block struct {
	size int

	// The mutex of the sendBudget protects these fields.
	element *list.Element // the block's element in sendBudget.blocks; nil while the block has no claims
	claims  map[*claim]struct{}
}

// sendBudget limits the total size of the blocks that a server's responses use. A block counts only once, even if many
// responses use it.
type sendBudget struct {
	mu     sync.Mutex
	used   int
	blocks list.List // the most recently claimed block is at the back
}

// A claim says that one response uses a block.
type claim struct {
	budget *sendBudget
	block  *block
	abort  func() // stops sending the response
}

// The claim method adds a block to the budget until the returned claim is closed. If the budget is then exceeded, the
// method aborts the responses that use the oldest other blocks.
func (b *sendBudget) claim(memory *block, abort func()) *claim {
	c := &claim{budget: b, block: memory, abort: abort}
	b.mu.Lock()
	defer b.mu.Unlock()
	if memory.element == nil {
		memory.element = b.blocks.PushBack(memory)
		memory.claims = map[*claim]struct{}{}
		b.used += memory.size
	}
	memory.claims[c] = struct{}{}
	b.blocks.MoveToBack(memory.element)
	for b.used > budgetBytes && b.blocks.Len() > 1 {
		oldest, _ := b.blocks.Front().Value.(*block)
		for stalled := range oldest.claims {
			stalled.abort()
		}
		b.remove(oldest)
	}
	return c
}

func (b *sendBudget) remove(memory *block) {
	b.blocks.Remove(memory.element)
	b.used -= memory.size
	memory.element = nil
	memory.claims = nil
}

// Close ends the claim. The claim's abort function is never called after Close has returned.
func (c *claim) Close() error {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	delete(c.block.claims, c)
	if c.block.element != nil && len(c.block.claims) == 0 {
		c.budget.remove(c.block)
	}
	return nil
}

type claimKey struct{}

// claimFor claims a block for a fasthttp response, and ends the response's previous claim. The claim is stored in the
// request as a "user value". fasthttp closes such values when the response has been sent or has failed.
func (r *Router) claimFor(ctx *fasthttp.RequestCtx, memory *block) {
	if previous, ok := ctx.UserValue(claimKey{}).(*claim); ok {
		_ = previous.Close()
	}
	if memory.size > smallResponse {
		connection := ctx.Conn()
		ctx.SetUserValue(claimKey{}, r.budget.claim(memory, func() { _ = connection.Close() }))
	}
}

// claimBody adds a large response body to the budget, unless the handler has already made a claim for the response.
func (r *Router) claimBody(ctx *fasthttp.RequestCtx) {
	if ctx.IsBodyStream() {
		return
	}
	if body := ctx.Response.Body(); len(body) > smallResponse && ctx.UserValue(claimKey{}) == nil {
		r.claimFor(ctx, &block{size: cap(body)})
	}
}

// budgetedWriter applies the budget to a net/http response. With net/http, the handler waits in Write until the client
// has read the data.
type budgetedWriter struct {
	http.ResponseWriter
	budget *sendBudget
}

func (w budgetedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w budgetedWriter) Write(data []byte) (int, error) {
	if len(data) > smallResponse {
		// The waiting handler also keeps the rows and the values from which it has encoded the data.
		const copies = 3
		abort := func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Now()) }
		defer w.budget.claim(&block{size: copies * len(data)}, abort).Close()
	}
	return w.ResponseWriter.Write(data)
}
