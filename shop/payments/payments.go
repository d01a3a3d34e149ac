// Package payments takes payments with Stripe Checkout, reports them to the door, and refunds what is due back.
//
// The package trusts only what it reads from Stripe and from the door. A notice from Stripe, an event from the door or
// a buyer who returns from paying only makes the package look again. So every step may be repeated, in any sequence.
package payments

import (
	"context"
	"maps"
	"slices"

	"github.com/stripe/stripe-go/v85"
	"golang.org/x/sync/singleflight"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/jobs"
	"doorbuster/shop/storage"
	"doorbuster/shop/theme"
)

// Config contains the dependencies and settings of a [Till].
type Config struct {
	Account
	Runner  *jobs.Runner
	Door    *door.Client
	Theme   *theme.Theme
	ShopURL string
}

// Till handles the shop's checkouts and refunds.
type Till struct {
	Config
	tables      storage.Tables
	stripe      *stripe.Client
	closeStripe func()
	opening     singleflight.Group
}

// New returns a till, and makes the runner run the till's jobs.
func New(c Config) *Till {
	t := &Till{Config: c, tables: c.Runner.Tables}
	t.stripe, t.closeStripe = c.client(c.Runner.NewPace("stripe", Rate))
	checkoutKind().Handle(c.Runner, t.runCheckoutJob)
	refundKind().Handle(c.Runner, t.runRefundJob)
	refundSeenKind().Handle(c.Runner, t.restartRefundJob)
	return t
}

// Close closes the idle connections to Stripe.
func (t *Till) Close() { t.closeStripe() }

// A subject is the payload of a job about one checkout.
type subject struct{ Session string }

func checkoutKind() jobs.Kind[subject] { return jobs.Kind[subject]{Name: "checkout"} }
func refundKind() jobs.Kind[subject]   { return jobs.Kind[subject]{Name: "refund"} }

// A job of this kind is added once for each refund in Stripe's list. It restarts the refund job of the payment.
func refundSeenKind() jobs.Kind[subject] { return jobs.Kind[subject]{Name: "refund-seen"} }

// The keys of the jobs contain the order's ID, so that staff can see in asynq's web UI which order a job is about.
func checkoutJob(c storage.Checkout) storage.Job {
	return checkoutKind().Job(storage.Checkouts, string(c.Order)+":"+c.Session, subject{c.Session})
}

func refundJob(c storage.Checkout) storage.Job {
	return refundKind().Job(storage.Refunds, string(c.Order)+":"+c.Session, subject{c.Session})
}

// Plan returns the jobs that must run again because of the given events.
func (t *Till) Plan(ctx context.Context, events []wire.Event) (restart []storage.Job, err error) {
	hasRefundDue := map[sale.OrderID]bool{}
	isDue := func(p wire.Payment) bool { return p.Due > 0 || p.Status == sale.RefundDue }
	for _, e := range events {
		isBeforeCheckout := e.Type == sale.OrderWaiting || e.Type == sale.OrderUnpaid || e.Type == sale.OrderExtended
		if e.Type.HasOrder() && !isBeforeCheckout {
			hasRefundDue[e.Order.ID] = hasRefundDue[e.Order.ID] || slices.ContainsFunc(e.Order.Payments, isDue)
		}
	}
	checkouts, err := t.tables.CheckoutsOfOrders(ctx, slices.Collect(maps.Keys(hasRefundDue)))
	for _, c := range checkouts {
		if c.State == storage.Open {
			restart = append(restart, checkoutJob(c))
		}
		if c.State != storage.Closed && hasRefundDue[c.Order] {
			restart = append(restart, refundJob(c))
		}
	}
	return restart, err
}
