package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/ledger"
	"doorbuster/worker/webhook"
)

const (
	// deliveryLease outlasts one request, so a sale has one sender at a time.
	deliveryLease    = webhook.Timeout + 3*time.Second
	maxEventsPerRead = 2000
)

// Deliverer sends each sale's events to the webhook, in order, from a cursor
// that moves only once the receiver has taken them.
type Deliverer struct {
	Store   *store.Store
	Webhook *webhook.Sender
}

// Sweeper returns the deliverer's loop.
func (d *Deliverer) Sweeper() Sweeper {
	return Sweeper{Name: "deliver", Interval: 500 * time.Millisecond, Timeout: time.Minute, Find: d.find}
}

func (d *Deliverer) find(ctx context.Context) ([]SaleWork, error) {
	slugs, err := d.Store.Ledger.Undelivered(ctx)
	return forEachSale(slugs, func(ctx context.Context, slug string) error {
		if err := d.deliver(ctx, slug); !errors.Is(err, ledger.ErrLeaseTaken) {
			return err
		}
		return nil
	}), err
}

// deliver sends until there are no more events, or for one turn at most.
func (d *Deliverer) deliver(ctx context.Context, slug string) error {
	delivery, err := d.Store.ClaimDelivery(ctx, slug, deliveryLease)
	if err != nil {
		return err
	}
	var events []sale.Event
	for start := time.Now(); time.Since(start) < timing.TimeSlice; {
		if len(events) == 0 {
			// A request that may have reached the receiver is sent again as it was, whatever has come since.
			var next sale.Cursor
			events, next, err = d.Store.Ledger.Events(ctx, slug, delivery.Sent, cmp.Or(delivery.Sending, maxEventsPerRead))
			if err != nil {
				return err
			}
			if len(events) == 0 {
				delivery.Sent = next
				break
			}
		}
		sent, err := d.send(ctx, delivery, events)
		if err != nil {
			return fmt.Errorf("sending events of %s: %w", slug, err)
		}
		events = events[sent:]
	}
	return delivery.Finish(ctx)
}

// send sends the first events in one request, and returns how many. It saves the cursor from before them.
func (d *Deliverer) send(ctx context.Context, delivery *ledger.Delivery, events []sale.Event) (int, error) {
	body, n, err := webhook.Pack(events)
	if err != nil {
		return 0, err
	}
	delivery.Sending = n
	if err := delivery.Save(ctx, deliveryLease); err != nil {
		return 0, err
	}
	if err := d.Webhook.Send(ctx, body); err != nil {
		return 0, errors.Join(err, backOff(ctx, delivery))
	}
	// The orders are extended before the cursor moves, because the cursor is what keeps them from expiring.
	extensions := sale.RestartLateWindows(events[:n], delivery.Now())
	if _, err := d.Store.Commands.CommitEach(ctx, events[0].Order.ID.Sale(), extensions); err != nil {
		return 0, err
	}
	delivery.Sent = events[n-1].After
	delivery.Sending = 0
	delivery.Failures = 0
	return n, nil
}

// backOff keeps every worker from the sale for 1 s, and twice as long after each further failure, up to a
// minute. It does so even if this worker is stopping.
func backOff(ctx context.Context, delivery *ledger.Delivery) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	delays := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: time.Minute}
	for range delivery.Failures { // which other workers may have had
		delays.NextBackOff()
	}
	delivery.Failures++
	return delivery.Save(ctx, delays.NextBackOff())
}
