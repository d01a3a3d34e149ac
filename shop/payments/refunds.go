package payments

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stripe/stripe-go/v85"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/jobs"
	"doorbuster/shop/storage"
)

// runRefundJob makes Stripe and the door agree about the refunds of one payment, and refunds what is still due.
func (t *Till) runRefundJob(ctx context.Context, job *subject) error {
	c, err := t.tables.Checkout(ctx, job.Session)
	if c.State == storage.Open {
		if _, err := t.settle(ctx, c); err != nil {
			return err
		}
		c, err = t.tables.Checkout(ctx, job.Session)
	}
	if c.State != storage.Paid && c.State != storage.Unusable {
		return err
	}
	for {
		// Read Stripe first and the door second. If a refund is made in between, Stripe's list is out of date, and the
		// idempotency key in createRefund then prevents a second refund.
		made, err := t.listRefunds(ctx, c)
		if errors.Is(err, ErrRefused) {
			return jobs.GiveUp(err) // for example, the payment belongs to the test mode, and the key is now a live key
		}
		if err != nil {
			return err
		}
		due := c.Amount - made.succeeded
		if c.State == storage.Paid {
			if due, err = t.reportRefunds(ctx, c, made); errors.Is(err, errNoOrder) {
				return nil // an operator has deleted the sale, and the shop keeps the money
			}
		}
		switch {
		case err != nil:
			return err
		case made.pending > 0 && due <= made.pending:
			return jobs.RunAgainIn(min(max(time.Since(made.pendingSince)/10, 5*time.Second), time.Hour))
		case made.failed != nil && (due > 0 && made.failedOwn || made.failedAfterReport):
			const advice = "the refund %s for the order %s failed at Stripe (%s); return the money in another way"
			return jobs.GiveUp(fmt.Errorf(advice, made.failed.ID, c.Order, made.failed.FailureReason))
		case due <= 0:
			return made.watch()
		}
		if err := t.createRefund(ctx, c, due-made.pending, len(made.all)); err != nil {
			return err
		}
	}
}

// refundList summarises the refunds that Stripe has for one payment. The amounts are in Doorbuster's minor units.
type refundList struct {
	all                []*stripe.Refund
	succeeded, pending int64
	pendingSince       time.Time
	byStaff            bool           // true if staff made a refund in Stripe's dashboard that has not failed
	failed             *stripe.Refund // one of the refunds that did not reach the buyer
	failedOwn          bool           // true if the shop itself made one of those refunds
	failedAfterReport  bool           // true if the door counts more money as refunded than Stripe does
}

// watch returns the result of a job that has nothing left to refund. A bank can reject a refund up to 30 days after
// Stripe has called the refund successful. So the job looks again during that time, at growing intervals.
func (made *refundList) watch() error {
	const day = 24 * time.Hour
	for _, r := range made.all { // Stripe lists the newest refund first
		if age := time.Since(time.Unix(r.Created, 0)); age < 31*day {
			return jobs.RunAgainIn(min(max(age, time.Hour), 3*day))
		}
	}
	return nil
}

func (t *Till) listRefunds(ctx context.Context, c storage.Checkout) (*refundList, error) {
	made := &refundList{}
	if c.Amount == 0 {
		return made, nil
	}
	params := &stripe.RefundListParams{
		PaymentIntent: &c.Reference,
		ListParams:    stripe.ListParams{Limit: new(int64(100))},
	}
	for r, err := range t.stripe.V1Refunds.List(ctx, params).All(ctx) {
		if err != nil {
			return nil, explain("listing refunds", err)
		}
		made.all = append(made.all, r)
		isOwn := r.Metadata[installationKey] != ""
		switch r.Status {
		case stripe.RefundStatusFailed, stripe.RefundStatusCanceled:
			made.failed, made.failedOwn = r, made.failedOwn || isOwn
			continue
		case stripe.RefundStatusSucceeded:
			made.succeeded += fromStripe(r.Amount, c.Currency)
		default:
			made.pending += fromStripe(r.Amount, c.Currency)
			made.pendingSince = time.Unix(r.Created, 0)
		}
		made.byStaff = made.byStaff || !isOwn
	}
	return made, nil
}

// reportRefunds tells the door about the refunds that have succeeded, and returns how much is still due afterwards.
func (t *Till) reportRefunds(ctx context.Context, c storage.Checkout, made *refundList) (due int64, err error) {
	paid, err := t.report(ctx, c, nil)
	if err != nil {
		return 0, err
	}
	// The door does not expect one of the shop's own refunds if the database was restored from an earlier backup.
	isUnexpected := made.byStaff || paid.Payment.Refunded+paid.Payment.Due < c.Amount
	if isUnexpected && made.succeeded+made.pending >= c.Amount && paysForOrder(paid, c) {
		if _, err := t.Door.CancelWithoutRestocking(ctx, c.Order); err != nil {
			return 0, err
		}
		if paid, err = t.report(ctx, c, nil); err != nil {
			return 0, err
		}
	}
	for _, r := range made.all {
		if r.Status != stripe.RefundStatusSucceeded {
			continue
		}
		amount := fromStripe(r.Amount, c.Currency)
		refund := wire.Refund{Reference: c.Reference, Amount: &amount, RefundReference: &r.ID}
		after, err := t.Door.Refund(ctx, c.Order, refund)
		// Staff may have recorded a part of this refund in the console too. The door then takes only the rest.
		if left := paid.Payment.Amount - paid.Payment.Refunded; door.IsRefusal(err, sale.InvalidRequest) && left > 0 {
			refund.Amount = &left
			after, err = t.Door.Refund(ctx, c.Order, refund)
		}
		switch {
		case err == nil:
			paid = after
		case !door.IsRefusal(err, sale.InvalidRequest, sale.KeyReused):
			return 0, err
		}
	}
	if c.Amount == 0 && paid.Payment.Status == sale.RefundDue {
		_, err = t.Door.Refund(ctx, c.Order, wire.Refund{Reference: c.Reference})
	}
	made.failedAfterReport = paid.Payment.Refunded > made.succeeded
	return paid.Payment.Due, err
}

// paysForOrder reports whether a confirmed order would not be fully paid without the checkout's payment.
func paysForOrder(paid wire.Paid, c storage.Checkout) bool {
	var others int64
	for _, p := range paid.Order.Payments {
		if p.Reference != c.Reference && p.Status == sale.Applied {
			others += p.Amount - p.Refunded + p.Discount
		}
	}
	return paid.Order.Status == sale.Confirmed && paid.Payment.Reason == "" && others < paid.Order.Total
}

// createRefund asks Stripe for a refund. The idempotency key contains the number of refunds that the payment had when
// the amount was calculated. So if two processes have read the same state, Stripe makes only one of their refunds.
func (t *Till) createRefund(ctx context.Context, c storage.Checkout, minor int64, earlierRefunds int) error {
	amount, err := toStripe(minor, c.Currency)
	if err != nil {
		return jobs.GiveUp(err)
	}
	params := &stripe.RefundCreateParams{
		PaymentIntent: &c.Reference,
		Amount:        &amount,
		Metadata:      t.metadata(c.Order),
	}
	params.SetIdempotencyKey(fmt.Sprintf("doorbuster-refund-%s-%d", c.Reference, earlierRefunds))
	_, err = t.stripe.V1Refunds.Create(ctx, params)
	if refusal, ok := errors.AsType[*stripe.Error](err); ok && refusal.Code == stripe.ErrorCodeChargeDisputed {
		return jobs.GiveUp(explain("creating a refund for the order "+string(c.Order), err))
	}
	return explain("creating a refund", err)
}
