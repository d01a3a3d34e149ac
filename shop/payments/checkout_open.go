package payments

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v85"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/holds"
	"doorbuster/shop/jobs"
	"doorbuster/shop/storage"
)

// checkoutLifetime is how long a checkout stays open, unless the shop closes it. Stripe requires at least 30 minutes,
// and the extra minutes allow for clock differences.
const checkoutLifetime = 32 * time.Minute

// ErrNothingToPay means that the order is not waiting for a payment.
var ErrNothingToPay = errors.New("the order is not waiting for a payment")

// CheckoutURL returns the address of the page at Stripe on which the buyer pays for the order. An order has one open
// checkout at a time, so a buyer with two tabs cannot pay twice. The error [jobs.ErrBusy] means that too many buyers
// are ahead at the moment.
func (t *Till) CheckoutURL(ctx context.Context, o wire.Order, s *door.Sale) (string, error) {
	shared, err, _ := t.opening.Do(string(o.ID), func() (any, error) {
		ctx, cancel := context.WithTimeout(forBuyer(context.WithoutCancel(ctx)), jobs.Timeout)
		defer cancel()
		address, err := t.checkoutURL(ctx, o, s)
		return address, t.holdAfterFailure(ctx, o, err)
	})
	address, _ := shared.(string)
	return address, err
}

func (t *Till) checkoutURL(ctx context.Context, o wire.Order, s *door.Sale) (string, error) {
	current, err := t.tables.CurrentCheckout(ctx, o.ID)
	if err != nil {
		return "", err
	}
	if current.Session != "" {
		switch session, err := t.settle(ctx, current); {
		case err != nil:
			return "", err
		case session.Status == stripe.CheckoutSessionStatusOpen:
			return session.URL, nil
		case session.Status == stripe.CheckoutSessionStatusComplete:
			return "", ErrNothingToPay // the buyer must first see what has become of this payment
		}
	}
	price, awaitsPayment := door.LeftToPay(o)
	if !awaitsPayment {
		return "", ErrNothingToPay
	}
	params, err := t.checkoutParams(o, s, price)
	if err != nil {
		return "", err
	}
	session, err := t.stripe.V1CheckoutSessions.Create(ctx, params)
	if err != nil {
		return "", explain("creating a checkout", err)
	}
	created := storage.Checkout{Session: session.ID, Order: o.ID, Price: price}
	return session.URL, t.keep(ctx, created)
}

// holdAfterFailure keeps the order from expiring if the buyer did not get a checkout. It returns the failure. A buyer
// who only has to wait for a turn needs this help only near the deadline.
func (t *Till) holdAfterFailure(ctx context.Context, o wire.Order, failure error) error {
	hasTime := time.Until(door.Time(o.PayBy)) > time.Minute
	if failure == nil || errors.Is(failure, ErrNothingToPay) || errors.Is(failure, jobs.ErrBusy) && hasTime {
		return failure
	}
	return errors.Join(failure, t.tables.AddJobs(context.WithoutCancel(ctx), holds.ForCheckout(o)))
}

// The method "keep" stores a new checkout. If it returns an error, the buyer must not get the checkout's address.
// Nobody can then pay in that checkout, so the shop may forget it.
func (t *Till) keep(ctx context.Context, c storage.Checkout) error {
	job := checkoutJob(c)
	job.Since = storage.FromNow(checkoutLifetime)
	err := t.tables.InTransaction(ctx, func(tx storage.Tables) error {
		if err := tx.AddCheckout(ctx, c, true); err != nil {
			return err
		}
		if current, err := tx.CurrentCheckout(ctx, c.Order); current.Session != c.Session {
			return cmp.Or(err, jobs.ErrBusy) // another process has just created a checkout for this order
		}
		return tx.AddJobs(ctx, job)
	})
	if err != nil {
		return err
	}
	// The order may have changed while the checkout was created. The event for that change may have come too early to
	// find the checkout.
	wanted, err := t.isWanted(ctx, c)
	if wanted {
		return nil
	}
	return cmp.Or(t.tables.RestartJobs(ctx, checkoutJob(c)), err, ErrNothingToPay)
}

func (t *Till) checkoutParams(o wire.Order, s *door.Sale, price int64) (*stripe.CheckoutSessionCreateParams, error) {
	page := t.ShopURL + "/orders/" + string(o.ID)
	params := &stripe.CheckoutSessionCreateParams{
		Mode:              new("payment"),
		SuccessURL:        new(page + "?paid"),
		CancelURL:         &page,
		CustomerEmail:     &o.Buyer,
		ExpiresAt:         new(time.Now().Add(checkoutLifetime).Unix()),
		Metadata:          t.metadata(o.ID),
		AdaptivePricing:   &stripe.CheckoutSessionCreateAdaptivePricingParams{Enabled: new(false)},
		PaymentIntentData: &stripe.CheckoutSessionCreatePaymentIntentDataParams{Description: new(string(o.ID))},
	}
	// A card payment completes at once. A bank debit would take longer than the time that the buyer has to pay. Stripe
	// has renamed this parameter since the library's API version, so the request names the version that it is tested
	// against. The shop uses only the response's ID and URL.
	params.AddExtra("allowed_payment_method_types[0]", "card")
	params.Headers = http.Header{"Stripe-Version": {"2026-09-30.endive"}}

	currency := strings.ToLower(o.Currency)
	lines := o.Lines
	name := func(l wire.Line) string { return s.Title + ": " + s.ItemName(l.SKU) }
	if price != o.Total {
		lines = []wire.Line{{Quantity: 1, Price: price}}
		name = func(wire.Line) string { return s.Title + ": " + t.Theme.Text("left_to_pay") }
	}
	for _, line := range lines {
		amount, err := toStripe(line.Price, currency)
		if err != nil {
			return nil, err
		}
		params.LineItems = append(params.LineItems, &stripe.CheckoutSessionCreateLineItemParams{
			Quantity: &line.Quantity,
			PriceData: &stripe.CheckoutSessionCreateLineItemPriceDataParams{
				Currency:   &currency,
				UnitAmount: &amount,
				ProductData: &stripe.CheckoutSessionCreateLineItemPriceDataProductDataParams{
					Name: new(clip(name(line), 250)),
				},
			},
		})
	}
	if o.Status != sale.Unpaid || len(s.Shop.ShipTo) == 0 {
		return params, nil // a confirmed order already has its address
	}
	shipping, err := toStripe(s.Shop.Shipping, currency)
	params.ShippingAddressCollection = &stripe.CheckoutSessionCreateShippingAddressCollectionParams{
		AllowedCountries: stripe.StringSlice(s.Shop.ShipTo),
	}
	params.ShippingOptions = []*stripe.CheckoutSessionCreateShippingOptionParams{{
		ShippingRateData: &stripe.CheckoutSessionCreateShippingOptionShippingRateDataParams{
			Type:        new("fixed_amount"),
			DisplayName: new(clip(t.Theme.Text("shipping"), 100)),
			FixedAmount: &stripe.CheckoutSessionCreateShippingOptionShippingRateDataFixedAmountParams{
				Amount: &shipping, Currency: &currency,
			},
		},
	}}
	return params, err
}
