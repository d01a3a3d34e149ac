package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/ledger"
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

// RunOnce makes one pass.
func (d *Deliverer) RunOnce(ctx context.Context) error {
	slugs, err := d.Store.Ledger.Undelivered(ctx)
	if err != nil {
		return err
	}
	return forEach(slugs, func(slug string) error {
		turn, err := d.Store.Ledger.Claim(ctx, slug, deliveryLease)
		if err == nil {
			err = d.deliver(ctx, slug, turn)
		}
		if errors.Is(err, ledger.ErrTaken) {
			return nil
		}
		return err
	})
}

// deliver sends for about a second, and then lets the other sales have a turn.
func (d *Deliverer) deliver(ctx context.Context, slug string, turn *ledger.Delivery) error {
	var events []sale.Event
	for start := time.Now(); time.Since(start) < time.Second; {
		if len(events) == 0 {
			read, next, err := d.Store.Ledger.Events(ctx, slug, turn.Sent, eventsAtOnce)
			if err != nil {
				return err
			}
			if events = read; len(events) == 0 {
				turn.Sent = next
				break
			}
		}
		sent, err := d.Webhook.Send(ctx, events)
		if err != nil {
			return errors.Join(fmt.Errorf("sending events of %s: %w", slug, err), pause(ctx, turn))
		}
		turn.Sent, turn.Failures, events = events[sent-1].After, 0, events[sent:]
		if err := turn.Save(ctx, deliveryLease); err != nil {
			return err
		}
	}
	return turn.Finish(ctx)
}

// pause keeps every worker from the sale for 1 s, and twice as long after each
// further failure, up to a minute. It does so even if this worker is stopping.
func pause(ctx context.Context, turn *ledger.Delivery) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	turn.Failures++
	return turn.Save(ctx, min(time.Second<<min(turn.Failures-1, 6), time.Minute))
}
