package crowd

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"doorbuster/sale"
)

// Drop simulates the crowd of a flash sale. Each buyer orders one unit. A winner is a buyer whose order is accepted.
// Each winner polls the order until the order is recorded.
type Drop struct {
	Load   // Load.Visits is the number of buyers
	Sale   string
	SKUs   []string // the SKUs to order, assigned to the buyers round-robin
	Stock  int      // the total stock of the SKUs; used only to measure how long the sale takes to sell out
	Prefix string   // the text before the number in each buyer's ID

	APIKey string
	Token  func(n int) string // returns buyer n's token; if Token is nil, orders are sent with APIKey
	// Pays reports whether a winner (a buyer whose order was accepted) pays for the order. Winners are numbered from 0.
	// If Pays is nil, nobody pays.
	Pays func(winner int) bool
	// Arrival returns the time from the start of the run until buyer n places an order. The result must not decrease as
	// n increases. If Arrival is nil, buyers order without any delay.
	Arrival  func(n int) time.Duration
	Progress func() // if set, it is called each time a buyer has finished
}

// Result describes what the simulated buyers saw during one call of [Drop.Run]. All durations are measured from the
// start of that call.
type Result struct {
	Report
	Winners  map[string]sale.Status // the last status that was seen for each accepted order, by order ID
	Answered time.Duration          // the time until every order request had a response
	SoldOut  time.Duration          // the time until the count of accepted orders reached Drop.Stock; 0 if never
	Recorded time.Duration          // the time until the last winner saw that the order was recorded
}

// Buyer returns the ID of buyer n.
func (d Drop) Buyer(n int) string { return d.Prefix + strconv.Itoa(n) }

// Run simulates all buyers, and waits until every buyer has finished sending requests to the door.
func (d Drop) Run(ctx context.Context) (Result, error) {
	run := &dropRun{Drop: d, start: time.Now(), result: Result{Winners: map[string]sale.Status{}}}
	report, err := d.Load.Run(ctx, func(v *Visitor, n int) error {
		if d.Progress != nil {
			defer d.Progress()
		}
		return run.runBuyer(ctx, v, n)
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

func (r *dropRun) runBuyer(ctx context.Context, v *Visitor, n int) error {
	if r.Arrival != nil {
		time.Sleep(r.Arrival(n) - time.Since(r.start))
	}
	order := Order{
		Sale:   r.Sale,
		SKU:    r.SKUs[n%len(r.SKUs)],
		Key:    "order-" + strconv.Itoa(n),
		Bearer: r.APIKey,
		Buyer:  r.Buyer(n),
	}
	if r.Token != nil {
		order = order.WithToken(r.Token(n))
	}
	if r.Origin != "" {
		if answer := sendWithRetries(ctx, func() string { return v.Preflight(r.Sale) }); answer != OK {
			return unexpectedAnswer(v, "a preflight", answer)
		}
	}
	answer := sendWithRetries(ctx, func() string { return v.Order(order) })
	r.markTime(&r.result.Answered)
	switch answer {
	case string(sale.SoldOut), string(sale.LimitReached):
		return nil
	case Accepted, OK:
		return r.completeOrder(ctx, v, order.Bearer)
	}
	return unexpectedAnswer(v, "an order", answer)
}

// completeOrder polls an accepted order until the order is recorded. If this buyer should pay, completeOrder then pays
// for the order.
func (r *dropRun) completeOrder(ctx context.Context, v *Visitor, bearer string) error {
	id := v.Field("id")
	status := sale.Status(v.Field("status"))
	winner := r.saveStatus(id, status)
	if winner == r.Stock-1 {
		r.markTime(&r.result.SoldOut)
	}
	if status == sale.Queued {
		var err error
		status, err = awaitRecorded(ctx, v, id, bearer)
		if err != nil {
			return err
		}
	}
	r.markTime(&r.result.Recorded)
	r.saveStatus(id, status)

	pays := status == sale.Unpaid && r.Pays != nil && r.Pays(winner)
	if !pays {
		return nil
	}
	return r.pay(ctx, v, id)
}

// awaitRecorded polls an order until the order is no longer queued, and returns the new status.
func awaitRecorded(ctx context.Context, v *Visitor, id, bearer string) (sale.Status, error) {
	start := time.Now()
	for time.Since(start) <= retryTimeout {
		answer := sendWithRetries(ctx, func() string { return v.Poll(id, bearer, 2) })
		if answer != OK || ctx.Err() != nil {
			return "", unexpectedAnswer(v, "a poll", answer)
		}
		if status := sale.Status(v.Field("status")); status != sale.Queued {
			return status, nil
		}
	}
	return "", fmt.Errorf("an order was still queued after %v; "+
		"check that a worker is running and that the task queue is not paused", retryTimeout)
}

func (r *dropRun) pay(ctx context.Context, v *Visitor, id string) error {
	answer := sendWithRetries(ctx, func() string { return v.Pay(id, r.APIKey, "charge-"+id) })
	if answer != OK {
		return unexpectedAnswer(v, "a payment", answer)
	}
	if sale.PaymentStatus(v.Field("status")) == sale.Applied {
		r.saveStatus(id, sale.Confirmed)
	}
	return nil
}

// PayAll tells the door that each of the given orders has been paid. PayAll uses d.Doors and d.Connections.
func (d Drop) PayAll(ctx context.Context, ids []string) error {
	d.Visits = len(ids)
	run := &dropRun{Drop: d, result: Result{Winners: map[string]sale.Status{}}}
	_, err := d.Load.Run(ctx, func(v *Visitor, n int) error { return run.pay(ctx, v, ids[n]) })
	return err
}

// saveStatus stores an accepted order's status in the result. It returns the number of other orders in the result.
func (r *dropRun) saveStatus(id string, status sale.Status) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Winners[id] = status
	return len(r.result.Winners) - 1
}

// markTime sets *milestone, a field of the result, to the time since the start of the run. If several simulated buyers
// reach the same milestone, the field keeps the time of the last buyer.
func (r *dropRun) markTime(milestone *time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*milestone = time.Since(r.start)
}

// retryTimeout is how long a buyer retries one request, or waits for an order to be recorded.
const retryTimeout = 30 * time.Second

// sendWithRetries calls `send`. If the door does not respond, or responds with a temporary error, the call is retried
// with exponential backoff. The result of the last call is returned.
func sendWithRetries(ctx context.Context, send func() string) string {
	start := time.Now()
	delays := backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond,
		Multiplier:      2,
		MaxInterval:     time.Second,
	}
	for {
		answer := send()
		if !isRetryable(answer) || time.Since(start) > retryTimeout {
			return answer
		}
		select {
		case <-time.After(delays.NextBackOff()):
		case <-ctx.Done():
			return answer
		}
	}
}

func isRetryable(answer string) bool {
	switch answer {
	case NoAnswer, string(sale.Busy), string(sale.Unavailable), string(sale.RateLimited):
		return true
	}
	return false
}

func unexpectedAnswer(v *Visitor, request, answer string) error {
	if answer == NoAnswer {
		return fmt.Errorf("%s got no response from the door at %s", request, v.base)
	}
	return fmt.Errorf("%s got the unexpected response %s: %s", request, answer, v.Field("detail"))
}
