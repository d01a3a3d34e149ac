package storage

import (
	"context"
	"database/sql"

	"doorbuster/sale"
)

// CheckoutState says what has become of a checkout.
type CheckoutState string

const (
	Open   CheckoutState = "open"   // the shop has not seen the checkout end
	Closed CheckoutState = "closed" // the checkout has ended without a payment
	Paid   CheckoutState = "paid"   // the door has the payment, and the order has the address if it needs one
	// Unusable means that the buyer has paid, but the door cannot store the payment. For example, an operator has
	// deleted the sale. The whole payment must be refunded.
	Unusable CheckoutState = "unusable"
)

// Checkout is a Stripe Checkout Session that the shop has created. It contains no personal data.
type Checkout struct {
	Session string
	Order   sale.OrderID `db:"order_id"`
	State   CheckoutState
	At      Millis `db:"at_ms"`       // when the checkout got its current state
	Price   int64  `db:"price_minor"` // how much of the order's total the checkout charges, without shipping

	// The remaining fields describe the payment, if there is one.
	Reference string
	Amount    int64 `db:"amount_minor"`
	Currency  string
}

const selectCheckouts = `SELECT session, order_id, state, at_ms, price_minor, reference, amount_minor,
	currency FROM shop_checkouts WHERE `

// Checkout returns the checkout with the given session ID, or the zero Checkout.
func (t Tables) Checkout(ctx context.Context, session string) (Checkout, error) {
	return first[Checkout](ctx, t, "reading a checkout", selectCheckouts+`session = ?`, arguments{session})
}

// CurrentCheckout returns the open checkout that the order's buyer is sent to, or the zero Checkout.
func (t Tables) CurrentCheckout(ctx context.Context, order sale.OrderID) (Checkout, error) {
	return first[Checkout](ctx, t, "reading a checkout", selectCheckouts+`open_order = ?`, arguments{order})
}

// CheckoutsOfOrders returns all checkouts of the given orders.
func (t Tables) CheckoutsOfOrders(ctx context.Context, orders []sale.OrderID) ([]Checkout, error) {
	if len(orders) == 0 {
		return nil, nil
	}
	return list[Checkout](ctx, t, "listing checkouts", selectCheckouts+`order_id IN (?)`, arguments{orders})
}

// CheckoutOfPayment returns the checkout in which a payment was made, or the zero Checkout.
func (t Tables) CheckoutOfPayment(ctx context.Context, reference string) (Checkout, error) {
	const where = `reference = ? AND reference <> ''`
	return first[Checkout](ctx, t, "reading a checkout", selectCheckouts+where, arguments{reference})
}

// AddCheckout stores an open checkout, unless the session is already known. If isCurrent is true, the checkout becomes
// the order's [Tables.CurrentCheckout]. But if the order already has a current checkout, nothing is stored.
func (t Tables) AddCheckout(ctx context.Context, c Checkout, isCurrent bool) error {
	const insert = `INSERT INTO shop_checkouts (session, order_id, open_order, state, at_ms, price_minor)
		VALUES (?, ?, ?, 'open', ?, ?)`
	current := sql.NullString{String: string(c.Order), Valid: isCurrent}
	args := arguments{c.Session, c.Order, current, FromNow(0), c.Price}
	return t.run(ctx, "storing a checkout", insert+t.onDuplicate+`session = session`, args)
}

// EndCheckout stores the final state and the payment of an open checkout.
func (t Tables) EndCheckout(ctx context.Context, c Checkout) error {
	const update = `UPDATE shop_checkouts /*! FORCE INDEX (PRIMARY) */
		SET state = ?, at_ms = ?, open_order = NULL, reference = ?, amount_minor = ?, currency = ?
		WHERE session = ? AND state = 'open'`
	args := arguments{c.State, FromNow(0), c.Reference, c.Amount, c.Currency, c.Session}
	return t.run(ctx, "storing the end of a checkout", update, args)
}

// HasOpenCheckout reports whether a checkout that was created after the given time is still open.
func (t Tables) HasOpenCheckout(ctx context.Context, after Millis) (bool, error) {
	const query = `SELECT 1 FROM shop_checkouts WHERE state = 'open' AND at_ms > ? LIMIT 1`
	return first[bool](ctx, t, "looking for open checkouts", query, arguments{after})
}

// LatestPayment returns when the shop last recorded a payment, or 0 if there has been none.
func (t Tables) LatestPayment(ctx context.Context) (Millis, error) {
	const query = `SELECT at_ms FROM shop_checkouts WHERE state = 'paid' ORDER BY at_ms DESC LIMIT 1`
	return first[Millis](ctx, t, "looking for payments", query, nil)
}
