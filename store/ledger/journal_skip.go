package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"doorbuster/sale"
)

var errNothingRefused = &sale.Error{
	Code:   sale.WrongStatus,
	Detail: "the webhook's receiver is not refusing any event of this sale, so nothing was skipped",
}

// SkipRefusedEvent moves the webhook's cursor past the event that the receiver refuses, and returns that event. If
// eventID is not empty, the refused event must have this ID.
//
// A refused request may contain many events. SkipRefusedEvent then makes the workers send smaller requests, and waits
// until the receiver has refused a single event.
func (l *Ledger) SkipRefusedEvent(ctx context.Context, slug, eventID string) (sale.Event, error) {
	s, err := l.findSale(ctx, l.db, slug)
	if err != nil {
		return sale.Event{}, err
	}
	d := &Delivery{ledger: l, slug: slug, saleID: s.id, clockSkew: time.Until(s.readAt)}
	for waited := false; ; waited = true {
		if err := d.load(ctx); err != nil {
			return sale.Event{}, err
		}
		switch {
		case eventID != "" && d.RefusedEvent != eventID:
			const detail = "event_id is not the event that the receiver is refusing now, so nothing was skipped"
			return sale.Event{}, sale.Errorf(sale.WrongStatus, detail)
		case d.RefusedEvent != "":
			return d.skip(ctx)
		case d.Failures == 0 && (d.BatchLimit == 0 || !waited):
			return sale.Event{}, errNothingRefused
		case d.BatchLimit == 0:
			// A new sender ends the lease of the current worker, and also the delay before the next attempt.
			const narrow = `UPDATE deliveries SET sender = ?, busy_until = ?, sending = 0, batch_limit = 1
				WHERE sale_id = ? AND attempts > 0`
			if err := d.update(ctx, narrow, rand.Text(), d.Now(), s.id); err != nil && !errors.Is(err, ErrLeaseTaken) {
				return sale.Event{}, err
			}
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			const detail = "nothing was skipped, because the workers have not yet found the refused event; " +
				"check that a worker with a webhook is running, and try again"
			return sale.Event{}, sale.Errorf(sale.Unavailable, detail)
		}
	}
}

func (d *Delivery) skip(ctx context.Context) (sale.Event, error) {
	events, _, err := d.ledger.Events(ctx, d.slug, EventQuery{After: d.Sent, Types: d.Types, Limit: 1})
	if err != nil {
		return sale.Event{}, err
	}
	if len(events) == 0 || events[0].ID() != d.RefusedEvent {
		return sale.Event{}, errNothingRefused
	}
	const skip = `UPDATE deliveries SET seq = ?, token = ?, remaining = ?, sending = 0, attempts = 0, last_error = '',
		refused_event = '', sender = ?, busy_until = ? WHERE sale_id = ? AND refused_event = ?`
	at := events[0].After
	err = d.update(ctx, skip, at.Seq, at.Token, at.Remaining, rand.Text(), d.Now(), d.saleID, d.RefusedEvent)
	if errors.Is(err, ErrLeaseTaken) { // the receiver has just accepted the event, or another operator has skipped it
		err = errNothingRefused
	}
	return events[0], err
}
