package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// Awaiting is a live sale that has unpaid orders.
type Awaiting struct {
	sale.Sale
	Pulse sale.Pulse
	Now   time.Time // when it was read, by the database's clock

	id int64
}

// Held reports whether an outage keeps the sale's orders from expiring.
func (a Awaiting) Held() bool { return a.ExpiryHeld(a.Pulse, a.Now) }

// Awaiting returns the sales that have unpaid orders.
func (l *Ledger) Awaiting(ctx context.Context) ([]Awaiting, error) {
	sales, err := l.listStored(ctx, l.db, `closed = 0 AND unpaid > 0`)
	if err != nil {
		return nil, err
	}
	pulses, err := selectPulses(ctx, l.db, sales)
	if err != nil {
		return nil, err
	}
	awaiting := make([]Awaiting, len(sales))
	for i, s := range sales {
		awaiting[i] = Awaiting{Sale: s.Sale, Pulse: pulses[s.id], Now: s.readAt, id: s.id}
	}
	return awaiting, nil
}

// pulseRow is a row of pulses.
type pulseRow struct {
	SaleID    int64 `db:"sale_id"`
	At        int64 `db:"at_ms"`
	HeldUntil int64 `db:"held_until_ms"`
}

func selectPulses(ctx context.Context, q sqlx.QueryerContext, sales []storedSale) (map[int64]sale.Pulse, error) {
	pulses := map[int64]sale.Pulse{}
	for chunk := range slices.Chunk(sales, maxRows) {
		var ids arguments
		for _, s := range chunk {
			ids = append(ids, s.id)
		}
		var rows []pulseRow
		query := `SELECT ` + columnList[pulseRow]() + ` FROM pulses WHERE sale_id IN ` + marks(len(ids))
		if err := sqlx.SelectContext(ctx, q, &rows, query, ids...); err != nil {
			return nil, fmt.Errorf("reading pulses: %w", err)
		}
		for _, row := range rows {
			pulses[row.SaleID] = sale.Pulse{At: timeOf(row.At), HeldUntil: timeOf(row.HeldUntil)}
		}
	}
	return pulses, nil
}

func idsOf(sales []Awaiting) (ids arguments) {
	for _, s := range sales {
		ids = append(ids, s.id)
	}
	return ids
}

// Unlocked returns those of the sales whose rows nobody has locked. It does not wait, and keeps no lock.
func (l *Ledger) Unlocked(ctx context.Context, sales []Awaiting) (unlocked []Awaiting, err error) {
	for chunk := range slices.Chunk(sales, maxRows) {
		var free []int64
		query := `SELECT id FROM sales /*! FORCE INDEX (PRIMARY) */ WHERE id IN ` + marks(len(chunk)) +
			` /*! FOR UPDATE SKIP LOCKED */`
		if err := l.db.SelectContext(ctx, &free, query, idsOf(chunk)...); err != nil {
			return nil, fmt.Errorf("trying the sales' locks: %w", err)
		}
		for _, s := range chunk {
			if slices.Contains(free, s.id) {
				unlocked = append(unlocked, s)
			}
		}
	}
	return unlocked, nil
}

// WritePulses notes that the sales, which were read together, were in order then. A pulse is put back only
// with the clock, so doors need not take turns.
func (l *Ledger) WritePulses(ctx context.Context, sales []Awaiting) error {
	for _, s := range sales { // a hold is written before the pulse that ends its outage
		heldUntil := s.NextPulse(s.Pulse, s.Now).HeldUntil
		if heldUntil.Equal(s.Pulse.HeldUntil) {
			continue
		}
		if err := l.holdExpiry(ctx, s.Slug, heldUntil); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(sales, maxRows) {
		now := millisOf(chunk[0].Now)
		query := `UPDATE pulses SET at_ms = ? WHERE (at_ms < ? OR at_ms > ` + l.nowMillis + `)
			AND sale_id IN ` + marks(len(chunk))
		if _, err := l.db.ExecContext(ctx, query, append(arguments{now, now}, idsOf(chunk)...)...); err != nil {
			return fmt.Errorf("writing pulses: %w", err)
		}
	}
	return nil
}

func (l *Ledger) holdExpiry(ctx context.Context, slug string, until time.Time) error {
	var id int64 // read apart, since a subquery of the UPDATE would wait for the sale's lock
	if err := l.db.GetContext(ctx, &id, `SELECT id FROM sales WHERE slug = ?`, slug); err != nil {
		return fmt.Errorf("holding the expiry of %s: %w", slug, err)
	}
	const hold = `UPDATE pulses SET held_until_ms = ? WHERE sale_id = ? AND held_until_ms < ?`
	if _, err := l.db.ExecContext(ctx, hold, millisOf(until), id, millisOf(until)); err != nil {
		return fmt.Errorf("holding the expiry of %s: %w", slug, err)
	}
	l.log.Info("holding expiry after an outage", "sale", slug, "until", until)
	return nil
}

// Overdue returns up to limit of a sale's unpaid orders that should have expired by its pulse, the most
// overdue first.
func (l *Ledger) Overdue(ctx context.Context, s Awaiting, limit int) (ids []sale.OrderID, err error) {
	if s.Pulse.At.IsZero() {
		return nil, nil
	}
	table := storedSale{Sale: s.Sale}.table(sale.Unpaid)
	query := `SELECT id FROM ` + table + ` /*! FORCE INDEX (by_deadline) */
		WHERE sale_id = ? AND status = 'unpaid' AND pay_by <= ? ORDER BY pay_by LIMIT ?`
	if err := l.db.SelectContext(ctx, &ids, query, s.id, s.LatestOverdue(s.Pulse, s.Now), limit); err != nil {
		return nil, fmt.Errorf("looking for overdue orders of %s: %w", s.Slug, err)
	}
	return ids, nil
}
