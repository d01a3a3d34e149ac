package shop

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/notify"
	"doorbuster/shop/storage"
)

// followEvents turns the door's new events into jobs, until it has read all events.
func (s *Shop) followEvents(ctx context.Context) error {
	for {
		cursor, err := s.runner.Tables.Cursor(ctx, storage.EventsCursor)
		if err != nil {
			return err
		}
		page, err := s.door.Events(ctx, cursor.Value)
		if door.IsRefusal(err, sale.CursorGone) {
			// The database was restored. The shop remembers the recent mails, so it can safely read all events again.
			s.runner.Log.Warn("the shop reads the door's events again from the start", "error", err)
			page, err = wire.Events{}, nil
		}
		if err == nil && page.Next != cursor.Value {
			err = s.storeJobs(ctx, cursor, page)
		}
		if err == nil && cursor.Started.Age() > heartbeatInterval {
			_, err = s.runner.Tables.StartReading(ctx, cursor)
		}
		if err != nil || len(page.Events) == 0 {
			return err
		}
	}
}

// storeJobs stores the jobs for a page of events in the same transaction as the cursor. So each event is handled
// exactly once, by one process.
func (s *Shop) storeJobs(ctx context.Context, cursor storage.Cursor, page wire.Events) error {
	var mails []storage.Job
	mayBeOurs := map[string]bool{}
	for _, e := range page.Events {
		if time.Since(door.Time(e.At)) > notify.Lifetime {
			continue
		}
		slug := e.Order.Sale
		if e.Sale != nil {
			slug = e.Sale.Slug
		}
		if _, isKnown := mayBeOurs[slug]; !isKnown {
			// A sale that cannot be read now must not hold up the other sales. Each job checks the sale again.
			_, err := s.door.Sale(ctx, slug)
			mayBeOurs[slug] = !errors.Is(err, door.ErrNotInShop)
		}
		if mayBeOurs[slug] {
			mails = append(mails, notify.Plan(e)...)
		}
	}
	checkouts, err := s.till.Plan(ctx, page.Events)
	if err != nil {
		return err
	}
	defer s.runner.Wake()
	return s.runner.Tables.InTransaction(ctx, func(tx storage.Tables) error {
		if moved, err := tx.MoveCursor(ctx, cursor, page.Next); !moved {
			return err
		}
		if err := tx.AddJobs(ctx, mails...); err != nil {
			return err
		}
		return tx.RestartJobs(ctx, checkouts...)
	})
}
