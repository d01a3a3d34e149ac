package crowd

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"doorbuster/sale"
)

// Drop is a crowd in which each buyer orders one unit and, on winning it, polls
// until the order is recorded.
type Drop struct {
	Load   // with a visit for each buyer
	Sale   string
	SKUs   []string // taken in turn
	Stock  int      // over all of them; only for Result.SoldOut
	Prefix string   // of the buyers' names

	APIKey string
	Token  func(n int) string // buyer n's own token; without it the API key orders
	// Pays says whether the winner with that number, counted from 0, pays or
	// abandons the order. Without it nobody pays.
	Pays     func(winner int) bool
	Progress func() // called after each buyer
}

// Result is what a drop came to, as its buyers saw it.
type Result struct {
	Report
	Winners  map[string]sale.Status // by order id, with the last status seen
	Answered time.Duration          // until every buyer had an answer to the order
	SoldOut  time.Duration          // until as many had won as there is stock; 0 if they never did
	Recorded time.Duration          // until the last winner saw the order recorded
}

// Buyer returns the name of buyer n.
func (d Drop) Buyer(n int) string { return d.Prefix + strconv.Itoa(n) }

// Run sends the crowd.
func (d Drop) Run(ctx context.Context) (Result, error) {
	run := &dropRun{Drop: d, start: time.Now(), result: Result{Winners: map[string]sale.Status{}}}
	report, err := d.Load.Run(ctx, func(v *Visitor, n int) error {
		if d.Progress != nil {
			defer d.Progress()
		}
		return run.shop(ctx, v, n)
	})
	run.result.Report = report
	return run.result, err
}

type dropRun struct {
	Drop
	start  time.Time
	mu     sync.Mutex
	result Result
}

func (r *dropRun) shop(ctx context.Context, v *Visitor, n int) error {
	order := Order{Sale: r.Sale, SKU: r.SKUs[n%len(r.SKUs)], Key: "order-" + strconv.Itoa(n), Bearer: r.APIKey, Buyer: r.Buyer(n)}
	if r.Token != nil {
		order.Bearer, order.Buyer = r.Token(n), ""
	}
	answer := persist(ctx, func() string { return v.Order(order) })
	r.reach(&r.result.Answered)
	switch answer {
	case string(sale.SoldOut):
		return nil
	case Accepted, OK:
		return r.follow(ctx, v, order.Bearer)
	}
	return unexpected(v, "an order", answer)
}

// follow takes a winner from the door's answer to a recorded order, and its payment.
func (r *dropRun) follow(ctx context.Context, v *Visitor, bearer string) error {
	id, status := v.Field("id"), v.Field("status")
	winner := r.note(id, status)
	if winner == r.Stock-1 {
		r.reach(&r.result.SoldOut)
	}
	for waiting := time.Now(); sale.Status(status) == sale.Queued; status = v.Field("status") {
		if time.Since(waiting) > patience {
			return fmt.Errorf("an order stayed queued for %v; is a worker running, and its queue not paused?", patience)
		}
		if answer := persist(ctx, func() string { return v.Poll(id, bearer, 2) }); answer != OK || ctx.Err() != nil {
			return unexpected(v, "a poll", answer)
		}
	}
	r.reach(&r.result.Recorded)
	r.note(id, status)
	if r.Pays == nil || sale.Status(status) != sale.Unpaid || !r.Pays(winner) {
		return nil
	}
	if answer := persist(ctx, func() string { return v.Pay(id, r.APIKey, "charge-"+id) }); answer != OK {
		return unexpected(v, "a payment", answer)
	}
	if sale.PaymentStatus(v.Field("status")) == sale.Applied {
		r.note(id, string(sale.Confirmed))
	}
	return nil
}

// note keeps an order's status, and returns how many others have won so far.
func (r *dropRun) note(id, status string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Winners[id] = sale.Status(status)
	return len(r.result.Winners) - 1
}

func (r *dropRun) reach(milestone *time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*milestone = time.Since(r.start)
}

// patience is how long a buyer goes on trying one thing.
const patience = 30 * time.Second

// persist sends the same request again for as long as its outcome is unknown.
func persist(ctx context.Context, send func() string) string {
	for start, pause := time.Now(), 50*time.Millisecond; ; pause = min(2*pause, time.Second) {
		answer := send()
		code := sale.Code(answer)
		if again := answer == NoAnswer || code == sale.Busy || code == sale.Unavailable || code == sale.RateLimited; !again || time.Since(start) > patience {
			return answer
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return answer
		}
	}
}

func unexpected(v *Visitor, request, answer string) error {
	if answer == NoAnswer {
		return fmt.Errorf("%s got no answer from the door at %s", request, v.base)
	}
	return fmt.Errorf("%s was answered %s: %s", request, answer, v.Field("detail"))
}
