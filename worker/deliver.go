package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/ledger"
	"doorbuster/worker/webhook"
)

const (
	// deliveryLease is longer than the timeout of a webhook request, so the lease cannot expire during a request. This
	// ensures that only one worker at a time sends a sale's events.
	deliveryLease    = webhook.Timeout + 3*time.Second
	maxEventsPerRead = 2000

	// failuresBeforeSplit is how often a request with several events may fail before the events are sent in smaller
	// requests.
	failuresBeforeSplit = 3
)

// Deliverer sends each sale's events to the webhook, in order. A cursor in MySQL marks the next event to send, and
// advances only after the receiver has accepted the events.
type Deliverer struct {
	Store   *store.Store
	Webhook *webhook.Sender
}

// Sweeper returns the periodic job that finds undelivered events and sends them.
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

// deliver sends a sale's events until none are left, or until one [timing.TimeSlice] has passed.
func (d *Deliverer) deliver(ctx context.Context, slug string) error {
	delivery, err := d.Store.ClaimDelivery(ctx, slug, deliveryLease)
	if err != nil {
		return err
	}
	delivery.Types = d.Webhook.Types

	var events []sale.Event
	for start := time.Now(); time.Since(start) < timing.TimeSlice; {
		if len(events) == 0 {
			// If the previous request got no successful response, delivery.Sending is the number of events in that
			// request. The receiver may have received those events anyway. So the retry must contain exactly the same
			// events, even if newer events exist.
			query := ledger.EventQuery{After: delivery.Sent, Types: delivery.Types}
			query.Limit = cmp.Or(delivery.Sending, maxEventsPerRead)
			var next sale.Cursor
			if events, next, err = d.Store.Ledger.Events(ctx, slug, query); err != nil {
				return err
			}
			if len(events) == 0 {
				delivery.Accept(next)
				delivery.BatchLimit = 0
				return delivery.Finish(ctx)
			}
		}
		sent, err := d.send(ctx, delivery, events[:min(len(events), cmp.Or(delivery.BatchLimit, len(events)))])
		if err != nil {
			return fmt.Errorf("sending events of %s: %w", slug, err)
		}
		events = events[sent:]
	}
	return cmp.Or(delivery.Finish(ctx), errMoreWork)
}

// send sends as many of the events as fit into one request, and returns how many were sent. First, it saves in MySQL
// where the request starts (the cursor) and how many events the request has. With these two values, any worker can
// repeat the same request.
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
		noteFailure(delivery, events[:n], err)
		return 0, errors.Join(err, backOff(ctx, delivery))
	}
	// An event may tell the shop that a waiting order has received its units. If that event was delivered late, the
	// order gets a new payment deadline. Save the new deadline before marking the event as delivered. Otherwise, a
	// worker could expire the order in between, using the old deadline.
	extensions := sale.RestartLateWindows(events[:n], delivery.Now())
	if _, err := d.Store.Commands.CommitEach(ctx, events[0].Slug, extensions); err != nil {
		return 0, err
	}
	delivery.Accept(events[n-1].After)
	if delivery.BatchLimit *= 2; delivery.BatchLimit > maxEventsPerRead {
		delivery.BatchLimit = 0
	}
	return n, nil
}

// noteFailure prepares the retry of a failed request.
//
// The receiver may be refusing only one of the events. So after a few failures, the next request contains a single
// event, and the number of events doubles with each success. In this way the earlier events get through, until the
// refused event is alone in its request. An operator can then skip that event.
func noteFailure(delivery *ledger.Delivery, events []sale.Event, err error) {
	delivery.LastError = strings.ToValidUTF8(fmt.Sprintf("%.250s", err), "")
	switch {
	case len(events) == 1:
		delivery.RefusedEvent = events[0].ID()
	case delivery.BatchLimit > 0 || delivery.Failures+1 >= failuresBeforeSplit:
		delivery.Sending, delivery.BatchLimit = 0, 1
	}
}

// backOff makes all workers wait before they retry the sale's webhook. The delay starts at 1 s and doubles after each
// failure, up to one minute. backOff saves the delay even if this worker is shutting down.
func backOff(ctx context.Context, delivery *ledger.Delivery) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	delays := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: time.Minute}
	// The failure count is stored in MySQL, so it includes the failures of other workers.
	for range delivery.Failures {
		delays.NextBackOff()
	}
	delivery.Failures++
	return delivery.Save(ctx, delays.NextBackOff())
}
