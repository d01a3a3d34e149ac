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
	Pays func(winner int) bool
	// Arrival says how long after the start buyer n comes. It must not fall as n rises. Without it all are there.
	Arrival  func(n int) time.Duration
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
	case string(sale.SoldOut):
		return nil
	case Accepted, OK:
		return r.completeOrder(ctx, v, order.Bearer)
	}
	return unexpectedAnswer(v, "an order", answer)
}

// completeOrder takes a winner from the door's answer to a recorded order, and its payment.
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

// awaitRecorded polls a queued order, and returns the status that it gets next.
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
	return "", fmt.Errorf("an order stayed queued for %v; is a worker running, and its queue not paused?", retryTimeout)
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

// PayAll reports a payment for each of the orders, on the drop's connections.
func (d Drop) PayAll(ctx context.Context, ids []string) error {
	d.Visits = len(ids)
	run := &dropRun{Drop: d, result: Result{Winners: map[string]sale.Status{}}}
	_, err := d.Load.Run(ctx, func(v *Visitor, n int) error { return run.pay(ctx, v, ids[n]) })
	return err
}

// saveStatus keeps an order's status, and returns how many others have won so far.
func (r *dropRun) saveStatus(id string, status sale.Status) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Winners[id] = status
	return len(r.result.Winners) - 1
}

// markTime sets one of the result's times to now. The last buyer to reach it decides it.
func (r *dropRun) markTime(milestone *time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*milestone = time.Since(r.start)
}

// retryTimeout is how long a buyer goes on trying one thing.
const retryTimeout = 30 * time.Second

// sendWithRetries sends the same request again for as long as its outcome is unknown.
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
		return fmt.Errorf("%s got no answer from the door at %s", request, v.base)
	}
	return fmt.Errorf("%s was answered %s: %s", request, answer, v.Field("detail"))
}
