package ledger

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// EraseBuyers removes the personal data of many buyers from a closed sale. It uses many small transactions, so payments
// and refunds can be reported between them. After each transaction that changes orders, EraseBuyers calls the function
// "erased" with those orders, as they were before the change. If EraseBuyers is interrupted, calling it again finishes
// the work.
//
// The rows are erased before the journal. A new journal entry copies the order from its row, so a journal entry that is
// written after the rows have been erased contains no personal data.
func (l *Ledger) EraseBuyers(
	ctx context.Context, slug string, selected sale.BuyerFilter, erased func([]sale.Order) error,
) error {
	if err := l.eraseAllRows(ctx, slug, selected, erased); err != nil {
		return err
	}
	if err := l.eraseBlocked(ctx, slug, selected); err != nil {
		return err
	}
	return l.eraseJournal(ctx, slug, selected)
}

func (l *Ledger) eraseAllRows(
	ctx context.Context, slug string, selected sale.BuyerFilter, erased func([]sale.Order) error,
) error {
	const pageSize = 500
	for done, total := int64(0), int64(1); done < total; done += pageSize {
		var page []sale.Order
		err := l.eraseLocked(ctx, slug, func(tx *sqlx.Tx, s storedSale) error {
			total = s.Totals.Orders()
			found, err := ordersByNumber(ctx, tx, s, s.lockedTables(), done, done+pageSize)
			if err != nil {
				return err
			}
			found = slices.DeleteFunc(found, func(r RecordedOrder) bool { return !selected(r.Buyer) })
			page, err = l.eraseRows(ctx, tx, s, found)
			return err
		})
		if err != nil {
			return err
		}
		if err := erased(page); err != nil {
			return err
		}
	}
	return nil
}

func (l *Ledger) eraseBlocked(ctx context.Context, slug string, selected sale.BuyerFilter) error {
	for after := ""; ; {
		var page []string
		err := l.eraseLocked(ctx, slug, func(tx *sqlx.Tx, s storedSale) error {
			const query = `SELECT buyer FROM blocked_buyers WHERE sale_id = ? AND buyer > ? ORDER BY buyer LIMIT 500`
			if err := tx.SelectContext(ctx, &page, query, s.id, after); err != nil {
				return err
			}
			isKept := func(buyer string) bool { return !selected(buyer) }
			return unblock(ctx, tx, s, slices.DeleteFunc(slices.Clone(page), isKept))
		})
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1]
	}
}

// eraseJournal erases the newest journal entries first. A change can refer to the metadata in an earlier change of the
// same order, so the earlier change must keep its metadata until the later change has been erased.
func (l *Ledger) eraseJournal(ctx context.Context, slug string, selected sale.BuyerFilter) error {
	const pageSize = 20
	head, err := l.LockedHead(ctx, slug)
	for newest := head.Seq; newest > 0 && err == nil; newest -= pageSize {
		err = l.eraseLocked(ctx, slug, func(tx *sqlx.Tx, s storedSale) error {
			for seq := newest; seq > max(0, newest-pageSize); seq-- {
				if _, err := eraseEntry(ctx, tx, s, seq, selected); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}
