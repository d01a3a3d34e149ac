package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"doorbuster/sale"
)

// Blocked returns up to 1,000 of the sale's blocked buyers, sorted by ID.
func (l *Reader) Blocked(ctx context.Context, slug string) (buyers []string, err error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	const query = `SELECT buyer FROM blocked_buyers WHERE sale_id = ? ORDER BY buyer LIMIT 1000`
	err = l.reads.SelectContext(ctx, &buyers, query, s.id)
	return buyers, err
}

// BlockedAmong checks the given buyers, and returns two lists. The first list contains the buyers who are blocked in
// this sale. The second list contains the buyers who are blocked in all sales.
func (l *Reader) BlockedAmong(
	ctx context.Context, slug string, buyers []string,
) (inSale, everywhere []string, err error) {
	if len(buyers) == 0 {
		return nil, nil, nil
	}
	query := `SELECT buyer FROM blocked_buyers WHERE sale_id = ` + saleID + ` AND buyer IN ` + placeholders(len(buyers))
	if err := l.reads.SelectContext(ctx, &inSale, query, withStrings(arguments{slug}, buyers)...); err != nil {
		return nil, nil, err
	}
	blocked, err := blockedAmong(ctx, l.reads, buyers)
	return inSale, slices.Sorted(maps.Keys(blocked)), err
}

func (b *saleBatch) writeBlocked(ctx context.Context) error {
	for i := range b.set.Changes {
		var query string
		switch b.set.Changes[i].Kind {
		case sale.BuyerBlocked:
			query = `REPLACE INTO blocked_buyers (sale_id, buyer) VALUES (?, ?)`
		case sale.BuyerUnblocked:
			query = `DELETE FROM blocked_buyers WHERE sale_id = ? AND buyer = ?`
		default:
			continue
		}
		if _, err := b.tx.ExecContext(ctx, query, b.sale.id, b.set.Changes[i].Buyer); err != nil {
			return err
		}
	}
	return nil
}

// loadBlocked finds out which of the given buyers are blocked, in this sale or in all sales. It first checks whether
// anybody is blocked at all, because that query is much cheaper.
func (b *saleBatch) loadBlocked(ctx context.Context, buyers []string) error {
	if len(buyers) == 0 {
		return nil
	}
	const anybody = `SELECT EXISTS (SELECT 1 FROM blocked_buyers WHERE sale_id = ?),
		EXISTS (SELECT 1 FROM blocked_everywhere)`
	var inSale, everywhere bool
	err := b.tx.QueryRowContext(ctx, anybody, b.sale.id).Scan(&inSale, &everywhere)

	var blocked []string
	if err == nil && inSale {
		query := `SELECT buyer FROM blocked_buyers WHERE sale_id = ? AND buyer IN ` + placeholders(len(buyers))
		err = b.tx.SelectContext(ctx, &blocked, query, withStrings(arguments{b.sale.id}, buyers)...)
	}
	if err == nil && everywhere {
		b.set.BlockedEverywhere, err = blockedAmong(ctx, b.tx, buyers)
	}
	if err != nil {
		return fmt.Errorf("reading blocked buyers: %w", err)
	}
	for _, buyer := range blocked {
		b.set.Blocked[buyer] = true
	}
	return nil
}
