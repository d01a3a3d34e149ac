package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/worker/webhook"
)

const (
	// deliveryLease outlasts one request, so a sale has one sender at a time.
	deliveryLease = webhook.Timeout + 3*time.Second
	eventsAtOnce  = 2000
)

// Deliverer sends each sale's events to the webhook, in order, from a cursor
// that moves only once the receiver has taken them.
type Deliverer struct {
	Store   *store.Store
	Webhook *webhook.Sender
}

// Loop returns the deliverer's schedule.
func (d *Deliverer) Loop() Loop {
	return Loop{Name: "deliver", Interval: 500 * time.Millisecond, Timeout: 5 * time.Minute, RunOnce: d.RunOnce}
}

// RunOnce makes one pass.
func (d *Deliverer) RunOnce(ctx context.Context) error {
	slugs, err := d.Store.Undelivered(ctx)
	if err != nil {
		return err
	}
	return forEach(slugs, func(slug string) error {
		if err := d.deliver(ctx, slug); !errors.Is(err, store.ErrTaken) {
			return err
		}
		return nil
	})
}

// deliver sends for one turn, and then lets the other sales have theirs.
func (d *Deliverer) deliver(ctx context.Context, slug string) error {
	turn, err := d.Store.ClaimDelivery(ctx, slug, deliveryLease)
	if err != nil {
		return err
	}
	var events []sale.Event
	for start := time.Now(); time.Since(start) < timing.Turn; {
		if len(events) == 0 {
			var next sale.Cursor
			events, next, err = d.Store.Events(ctx, slug, turn.Sent, eventsAtOnce)
			if err != nil {
				return err
			}
			if len(events) == 0 {
				turn.Sent = next
				break
			}
		}
		sent, err := d.Webhook.Send(ctx, events)
		if err != nil {
			return errors.Join(fmt.Errorf("sending events of %s: %w", slug, err), backOff(ctx, turn))
		}
		turn.Sent = events[sent-1].After
		turn.Failures = 0
		events = events[sent:]
		if err := turn.Save(ctx, deliveryLease); err != nil {
			return err
		}
	}
	return turn.Finish(ctx)
}

// backOff keeps every worker from the sale for 1 s, and twice as long after each further failure, up to a
// minute. It does so even if this worker is stopping.
func backOff(ctx context.Context, turn *store.Delivery) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	pauses := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: time.Minute}
	for range turn.Failures { // which other workers may have had
		pauses.NextBackOff()
	}
	turn.Failures++
	return turn.Save(ctx, pauses.NextBackOff())
}
