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

// ErrRefused means that the database has permanently refused a row that a command tried to write.
var ErrRefused = &sale.Error{Code: sale.Internal, Detail: "the database refused this change"}

// bisect handles a batch of commands after the database has refused one of the batch's rows. It splits the batch in
// half and commits each half separately. A half that fails is split again. In the end, only the command with the
// refused row fails.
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

// failCommand handles a command that tried to write a row that the database refused. If the command records a new
// order, the order is recorded as failed, with the reason "rejected". Any other command gets [ErrRefused] as its
// result.
//
// For a [sale.Serve] command, which gives units to waiting orders, the result contains an order in addition to
// ErrRefused. It is the last order that the command tried to update.
func (l *Ledger) failCommand(ctx context.Context, slug string, command sale.Command, refusal error) (Commit, error) {
	if record, ok := command.(sale.Record); ok && !record.Rejected {
		l.log.Warn("the database refused an order's row, so the order is rejected",
			"order", record.Order.ID, "error", refusal)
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

// suspendExpiryForPayments suspends order expiry in the sale after the database has refused a payment command. The
// buyer cannot pay in this situation, so the buyer's order must not expire. Expiry is normally suspended when a sale
// fails its health checks, but a refused payment does not make those checks fail.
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
	// Look only at recorded orders. An order that is not recorded yet has no payment deadline, so it cannot expire.
	recorded, err := ordersByID(ctx, l.db, s.tables(), ids)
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

// errRollBackProbe makes the transaction of [Ledger.acceptsProbeOrder] roll back after a successful write.
var errRollBackProbe = errors.New("rolling back the test order")

// acceptsProbeOrder writes a simple test order, rolls the write back, and reports whether the database accepted the
// order. If the test fails for any reason, the result is false.
//
// Call acceptsProbeOrder after a write has failed with an unknown error. If the result is true, one particular row
// probably caused that error. If the result is false, the error may affect every row, for example because a table is
// missing. The caller must not reject orders in that case.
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
		t := l.newTransaction(tx)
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

// probeOrder returns a test order that resembles the sale's real orders. A shop may have added SQL triggers to the
// tables, and each trigger should handle the test order like a real order. The test order has the status of a new
// order. If the sale has a recorded order, the buyer and the SKU are copied from the recorded order.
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
