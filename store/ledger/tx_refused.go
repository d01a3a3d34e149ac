package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// ErrRefused says that the database will not take a row that a command has written.
var ErrRefused = &sale.Error{Code: sale.Internal, Detail: "the database refused this change"}

// bisect halves a batch of which the database refuses some row, until the command that wrote it fails alone.
func (l *Ledger) bisect(ctx context.Context, slug string, commands []sale.Command, refusal error) (Commit, error) {
	if len(commands) == 1 {
		return l.failCommand(ctx, slug, commands[0], refusal)
	}
	half := len(commands) / 2
	first, err := l.Commit(ctx, slug, commands[:half])
	if err != nil {
		return Commit{}, err
	}
	second, err := l.Commit(ctx, slug, commands[half:])
	if err != nil {
		return Commit{}, err
	}
	if second.Sale.Slug == "" {
		second.Sale = first.Sale
	}
	return Commit{
		Sale:    second.Sale,
		Results: append(first.Results, second.Results...),
		Entries: append(first.Entries, second.Entries...),
	}, nil
}

// failCommand records an order as rejected. Any other command gets an error, and one that serves also the last order that
// it would have served.
func (l *Ledger) failCommand(ctx context.Context, slug string, command sale.Command, refusal error) (Commit, error) {
	if record, ok := command.(sale.Record); ok && !record.Rejected {
		l.log.Warn("the database refuses an order's row", "order", record.Order.ID, "error", refusal)
		record.Rejected = true
		return l.Commit(ctx, slug, []sale.Command{record})
	}
	if err := l.suspendExpiryForPayments(ctx, slug, []sale.Command{command}); err != nil {
		return Commit{}, err
	}
	result := sale.Result{Err: fmt.Errorf("%w: %w", ErrRefused, refusal)}
	if _, serves := command.(sale.Serve); serves {
		failed, _ := errors.AsType[writeError](refusal)
		for _, attempt := range failed.results {
			result.Order = attempt.Order
		}
	}
	return Commit{Results: []sale.Result{result}}, nil
}

// suspendExpiryForPayments holds the sale's expiry back if a payment is among the commands that the database has refused.
// For its buyer that is an outage, though the sale has a pulse.
func (l *Ledger) suspendExpiryForPayments(ctx context.Context, slug string, commands []sale.Command) error {
	var ids []sale.OrderID
	for _, command := range commands {
		if pay, ok := command.(sale.Pay); ok {
			ids = append(ids, pay.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	s, err := l.findSale(ctx, l.db, slug)
	if err != nil {
		return err
	}
	recorded, err := ordersByID(ctx, l.db, s.tables(), ids) // one that is not recorded has no deadline yet
	if err != nil {
		return err
	}
	for _, r := range recorded {
		if until := s.SuspensionAfterRefusedPayment(r.Order, s.readAt); !until.IsZero() {
			return l.suspendExpiry(ctx, until, s)
		}
	}
	return nil
}

// errRollBackProbe rolls a transaction back.
var errRollBackProbe = errors.New("only trying")

// acceptsProbeOrder writes a plain order and takes it back. No list of errors can be complete, so this is what
// tells one that a row has caused from one that every row would meet, such as a missing table, which must
// fail no order. In doubt it says no.
func (l *Ledger) acceptsProbeOrder(ctx context.Context, slug string) bool {
	err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lockSale(ctx, tx, slug)
		if err != nil {
			return err
		}
		o, err := probeOrder(ctx, tx, s)
		if err != nil {
			return err
		}
		t := newTransaction(tx)
		set := t.add(s, nil).set
		set.Orders[o.ID] = o
		set.Changes = []sale.Change{{Kind: sale.OrderConfirmed, Order: o}}
		if err := t.write(ctx); err != nil {
			return err
		}
		return errRollBackProbe
	})
	return errors.Is(err, errRollBackProbe)
}

// probeOrder returns an order that goes the same way through a shop's triggers as the sale's real ones: it has
// their status and, once there is one, the buyer and SKU of an order that was taken.
func probeOrder(ctx context.Context, tx *sqlx.Tx, s storedSale) (sale.Order, error) {
	o := sale.Order{
		Buyer:     "doorbuster-probe",
		Lines:     sale.Lines{{SKU: "doorbuster-probe", Quantity: 1}},
		Currency:  s.Currency,
		Status:    sale.Confirmed,
		Version:   1,
		CreatedAt: s.readAt,
	}
	if s.PaymentWindow > 0 {
		o.Status = sale.Unpaid
		o.PayBy = s.readAt
	}
	const taken = `SELECT buyer, sku FROM orders WHERE sale_id = ? LIMIT 1`
	err := tx.QueryRowContext(ctx, taken, s.id).Scan(&o.Buyer, &o.Lines[0].SKU)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return sale.Order{}, fmt.Errorf("reading an order of %s: %w", s.Slug, err)
	}
	o.ID = sale.NewOrderID(s.Slug, o.Buyer, rand.Text())
	return o, nil
}
