// Package holds extends the deadline of an unpaid order while the shop itself keeps the buyer from paying.
package holds

import (
	"context"
	"errors"
	"slices"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/jobs"
	"doorbuster/shop/storage"
)

// MaxHold is how long after the start of a problem the shop keeps extending an order.
const MaxHold = time.Hour

// A hold is the payload of a job that keeps extending one order.
type hold struct {
	Order sale.OrderID
	Until time.Time
	// Mail is the ID of the job that tells the buyer to pay. If it is empty, the order waits for a checkout instead.
	Mail string `json:",omitzero"`
}

func kind() jobs.Kind[hold] { return jobs.Kind[hold]{Name: "hold"} }

// ForMail returns a job that extends an order while the mail with the given job ID is waiting.
func ForMail(o wire.Order, mail string, servedAt time.Time) storage.Job {
	job := kind().Job(storage.Background, mail, hold{Order: o.ID, Until: servedAt.Add(MaxHold), Mail: mail})
	job.Since = storage.At(servedAt.Add(min(door.Time(o.PayBy).Sub(servedAt)/2, MaxHold/2)))
	return job
}

// ForCheckout returns a job that extends an order until Stripe has given the order a checkout. Each order gets this
// help only once.
func ForCheckout(o wire.Order) storage.Job {
	return kind().Job(storage.Background, string(o.ID), hold{Order: o.ID, Until: time.Now().Add(MaxHold)})
}

// Handle makes the runner run the jobs of this package.
func Handle(runner *jobs.Runner, client *door.Client) {
	kind().Handle(runner, func(ctx context.Context, h *hold) error {
		if waits, err := h.waits(ctx, runner.Tables); !waits || time.Now().After(h.Until) {
			return err
		}
		s, err := client.Sale(ctx, h.Order.Sale())
		if errors.Is(err, door.ErrNotInShop) {
			return nil
		}
		if err != nil {
			return err
		}
		o, err := client.Extend(ctx, h.Order, time.Now().Add(s.Window()))
		switch {
		case door.IsMissing(err) || err == nil && o.Status != sale.Unpaid:
			return nil
		case err != nil:
			return err
		}
		return jobs.RunAgainIn(min(s.Window()/3, MaxHold/3))
	})
}

func (h *hold) waits(ctx context.Context, tables storage.Tables) (bool, error) {
	if h.Mail != "" {
		mail, err := tables.Job(ctx, h.Mail)
		return mail.Waits(), err
	}
	checkouts, err := tables.CheckoutsOfOrders(ctx, []sale.OrderID{h.Order})
	isNew := func(c storage.Checkout) bool {
		return c.At.Time().After(h.Until.Add(-MaxHold)) && c.State != storage.Closed
	}
	return err == nil && !slices.ContainsFunc(checkouts, isNew), err
}
