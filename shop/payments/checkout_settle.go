package payments

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/stripe/stripe-go/v85"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/jobs"
	"doorbuster/shop/mail"
	"doorbuster/shop/storage"
)

// expandCharge makes Stripe include a session's charge, which has the card's fingerprint.
const expandCharge = "payment_intent.latest_charge"

// CheckPayment asks Stripe whether the buyer has paid in the order's open checkout. If so, it reports the payment.
func (t *Till) CheckPayment(ctx context.Context, order sale.OrderID) error {
	c, err := t.tables.CurrentCheckout(ctx, order)
	if c.Session == "" {
		return err
	}
	_, err = t.settle(forBuyer(ctx), c)
	return err
}

func (t *Till) runCheckoutJob(ctx context.Context, job *subject) error {
	c, err := t.tables.Checkout(ctx, job.Session)
	if c.State != storage.Open {
		return err
	}
	session, err := t.settle(ctx, c)
	switch {
	case errors.Is(err, ErrRefused) && c.At.Age() > 24*time.Hour:
		return jobs.GiveUp(err) // for example, the checkout belongs to the test mode, and the key is now a live key
	case err != nil:
		return err
	case session.Status == stripe.CheckoutSessionStatusOpen:
		return jobs.RunAgainIn(max(time.Until(time.Unix(session.ExpiresAt, 0)), 10*time.Second))
	}
	return nil
}

// isWanted reports whether the order still needs the payment that the checkout would take.
func (t *Till) isWanted(ctx context.Context, c storage.Checkout) (bool, error) {
	o, err := t.Door.Order(ctx, c.Order)
	if door.IsMissing(err) {
		return false, nil
	}
	price, awaitsPayment := door.LeftToPay(o)
	return err == nil && awaitsPayment && price == c.Price, err
}

// The method "settle" reads an open checkout from Stripe, and does what the checkout needs. It closes a checkout that
// is no longer wanted, and reports a payment to the door. It returns the session's latest state.
func (t *Till) settle(ctx context.Context, c storage.Checkout) (*stripe.CheckoutSession, error) {
	params := &stripe.CheckoutSessionRetrieveParams{Expand: []*string{new(expandCharge)}}
	session, err := t.stripe.V1CheckoutSessions.Retrieve(ctx, c.Session, params)
	if err != nil {
		return nil, explain("reading a checkout", err)
	}
	if session.Status == stripe.CheckoutSessionStatusOpen {
		if wanted, err := t.isWanted(ctx, c); wanted || err != nil {
			return session, err
		}
		// Stripe refuses this request if the buyer has just paid. The next attempt then finds the payment.
		if session, err = t.stripe.V1CheckoutSessions.Expire(ctx, c.Session, nil); err != nil {
			return nil, errors.New(explain("closing a checkout", err).Error())
		}
	}
	switch {
	case session.Status == stripe.CheckoutSessionStatusExpired:
		c.State = storage.Closed
		return session, t.tables.EndCheckout(ctx, c)
	case session.PaymentStatus == stripe.CheckoutSessionPaymentStatusUnpaid:
		return nil, errors.New("the checkout is complete, but Stripe has not received the money yet")
	}
	return session, t.recordPayment(ctx, c, session)
}

// recordPayment reports the payment of a paid session. The checkout stays open in the shop's table until the order has
// its address. So if a step fails, the checkout's job repeats all steps.
func (t *Till) recordPayment(ctx context.Context, c storage.Checkout, session *stripe.CheckoutSession) error {
	c.State, c.Reference, c.Currency = storage.Paid, session.ID, string(session.Currency)
	c.Amount = fromStripe(session.AmountTotal, c.Currency)
	charge := &stripe.Charge{}
	if intent := session.PaymentIntent; intent != nil { // a free order has no payment at Stripe
		c.Reference, charge = intent.ID, cmp.Or(intent.LatestCharge, charge)
	}
	address := shippingAddress(session)

	paid, err := t.report(ctx, c, identities(charge, address))
	switch {
	case errors.Is(err, errNoOrder):
		c.State = storage.Unusable
	case err != nil:
		return err
	case paid.Payment.Status == sale.Applied || paid.Payment.Status == sale.Partial:
		if err := t.storeAddress(ctx, paid.Order, address); err != nil {
			return err
		}
	}
	return t.tables.InTransaction(ctx, func(tx storage.Tables) error {
		err := tx.EndCheckout(ctx, c)
		if err == nil && (c.State == storage.Unusable || charge.AmountRefunded > 0 || paid.Payment.Due > 0) {
			err = tx.RestartJobs(ctx, refundJob(c))
		}
		return err
	})
}

var errNoOrder = errors.New("the door cannot store a payment for this order")

// The method "report" tells the door about the checkout's payment. It is safe to repeat, and always returns the latest
// state of the payment and the order.
func (t *Till) report(ctx context.Context, c storage.Checkout, identities map[string]string) (wire.Paid, error) {
	payment := wire.NewPayment{Reference: c.Reference, Amount: &c.Amount, Identities: wire.TextsOf(identities)}
	paid, err := t.Door.Pay(ctx, c.Order, payment)
	if door.IsMissing(err) || door.IsRefusal(err, sale.TooManyPayments) {
		return paid, errNoOrder
	}
	return paid, err
}

// storeAddress adds the address to the order's metadata. It leaves an order alone that already has an address, because
// staff may have corrected that address. It also leaves an erased order alone.
func (t *Till) storeAddress(ctx context.Context, o wire.Order, address map[string]string) error {
	if _, hasBuyer := mail.ParseAddress(o.Buyer); !hasBuyer || len(address) == 0 || door.ShippingAddress(o) != nil {
		return nil
	}
	metadata := maps.Clone(address)
	maps.Copy(metadata, o.Metadata.Values())
	return t.Door.SetMetadata(ctx, o.ID, metadata)
}
