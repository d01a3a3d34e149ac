package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// split halves a batch of which the database refuses some row, until the command that wrote it fails alone.
func (l *Ledger) split(ctx context.Context, slug string, commands []sale.Command, refusal error) (Commit, error) {
	if len(commands) == 1 {
		return l.failAlone(ctx, slug, commands[0], refusal)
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

// failAlone records an order as rejected. Any other command gets an error.
func (l *Ledger) failAlone(ctx context.Context, slug string, command sale.Command, refusal error) (Commit, error) {
	if record, ok := command.(sale.Record); ok && !record.Rejected {
		l.log.Warn("the database refuses an order's row", "order", record.Order.ID, "error", refusal)
		record.Rejected = true
		return l.Commit(ctx, slug, []sale.Command{record})
	}
	err := fmt.Errorf("%w: %w", sale.Errorf(sale.Internal, "the database refused this change"), refusal)
	return Commit{Results: []sale.Result{{Err: err}}}, nil
}

// errOnlyTrying rolls a transaction back.
var errOnlyTrying = errors.New("only trying")

// takesOtherRows writes a plain order and takes it back. No list of errors can be complete, so this is what
// tells one that a row has caused from one that every row would meet, such as a missing table, which must
// fail no order.
func (l *Ledger) takesOtherRows(ctx context.Context, slug string) bool {
	err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lock(ctx, tx, slug)
		if err != nil {
			return err
		}
		const name = "doorbuster-probe"
		w, err := load(ctx, tx, s, sale.Needs{})
		if err != nil {
			return err
		}
		o := sale.Order{
			ID:        sale.NewOrderID(slug, name, rand.Text()),
			Buyer:     name,
			SKU:       name,
			Quantity:  1,
			Currency:  s.Currency,
			Status:    sale.Confirmed,
			Version:   1,
			CreatedAt: s.readAt,
		}
		w.book.Orders[o.ID] = o
		w.book.Changes = []sale.Change{{Kind: sale.OrderConfirmed, Order: o}}
		if _, err := w.write(ctx, s.readAt); err != nil {
			return err
		}
		return errOnlyTrying
	})
	// A trigger that turns away an unknown buyer on purpose is in working order.
	return errors.Is(err, errOnlyTrying) || refused(err)
}
