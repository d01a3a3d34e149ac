package notify

import (
	"context"
	"errors"
	"time"

	"doorbuster/shop/door"
	"doorbuster/shop/jobs"
	"doorbuster/shop/storage"
)

// A draw is the payload of a job that plans a mail for everyone who was not drawn. Each run handles one page of orders.
type draw struct {
	Sale  string
	At    time.Time
	After string `json:",omitzero"`
}

func drawKind() jobs.Kind[draw] { return jobs.Kind[draw]{Name: "draw"} }

func (n *Notifier) planLosers(ctx context.Context, d *draw) error {
	if _, err := n.Door.Sale(ctx, d.Sale); errors.Is(err, door.ErrNotInShop) {
		return nil
	}
	page, err := n.Door.WaitingOrders(ctx, d.Sale, d.After)
	if door.IsMissing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	var mails []storage.Job
	for _, o := range page.Orders {
		if o.Place > 0 && isAddress(o.Buyer) {
			mails = append(mails, letter{Topic: lost, At: d.At}.job(o))
		}
	}
	if err := n.Runner.Tables.AddJobs(ctx, mails...); err != nil || page.Next == "" {
		return err
	}
	d.After = page.Next
	return jobs.RunAgainIn(0)
}
