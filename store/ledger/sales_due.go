package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// DueSale is a sale that needs a worker.
type DueSale struct {
	ID   int64
	Slug string
}

// leaseIsFree is the condition that no worker has the sale. It takes the time twice. A lease that ends over two minutes
// from now was taken before the clock was put back. Leases go by the gate's clock, like most of the work.
const leaseIsFree = `(until_ms <= ? OR until_ms > ? + 120000)`

// DueSales returns up to 1,000 sales that have work due, and that no worker has. Expiry goes by a sale's heartbeat,
// so a sale in an outage is not due for expiry.
func (l *Reader) DueSales(ctx context.Context) (due []DueSale, err error) {
	const heartbeat = `CASE WHEN p.shared = 1 THEN all_sales.at_ms ELSE p.at_ms END`
	query := `SELECT /*! STRAIGHT_JOIN */ s.id, s.slug
			FROM sales s /*! FORCE INDEX (by_expiry_due) */ JOIN pulses p ON p.sale_id = s.id
			JOIN pulses all_sales ON all_sales.sale_id = 0 JOIN leases l ON l.sale_id = s.id
			WHERE expiry_due_ms BETWEEN 1 AND ` + l.nowMillis + ` AND ` + leaseIsFree + `
			AND ` + heartbeat + ` >= expiry_due_ms AND ` + heartbeat + ` >= p.held_until_ms
		UNION SELECT /*! STRAIGHT_JOIN */ s.id, s.slug
			FROM sales s /*! FORCE INDEX (by_job_due) */ JOIN leases l ON l.sale_id = s.id
			WHERE job_due_ms BETWEEN 1 AND ? AND deleted < 2 AND ` + leaseIsFree + `
		LIMIT 1000`
	now := l.GateNow().UnixMilli()
	if err := l.db.SelectContext(ctx, &due, query, now, now, now, now, now); err != nil {
		return nil, fmt.Errorf("looking for due work: %w", l.explainByVersion(ctx, l.db, err))
	}
	return due, nil
}

const setLease = `UPDATE leases SET until_ms = ? WHERE sale_id = ?`

// TakeLease keeps other workers away from a sale for that long, and reports whether the sale was free. The lease only
// saves effort, since the ledger checks every command under the sale's lock.
func (l *Ledger) TakeLease(ctx context.Context, due DueSale, lease time.Duration) (taken bool, err error) {
	now := l.GateNow().UnixMilli()
	result, err := l.db.ExecContext(ctx, setLease+` AND `+leaseIsFree, now+lease.Milliseconds(), due.ID, now, now)
	if err != nil {
		return false, fmt.Errorf("taking the due work of %s: %w", due.Slug, err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// EndLease lets any worker take the sale again after that pause.
func (l *Ledger) EndLease(ctx context.Context, due DueSale, pause time.Duration) error {
	if _, err := l.db.ExecContext(ctx, setLease, l.GateNow().Add(pause).UnixMilli(), due.ID); err != nil {
		return fmt.Errorf("rescheduling %s: %w", due.Slug, err)
	}
	return nil
}

// ScheduledSale is a sale as a worker reads it for its due work.
type ScheduledSale struct {
	sale.Sale
	Heartbeat sale.Heartbeat
	Now       time.Time // when it was read, by the database's clock
	// Stale says that the due times in the sale's row are not the ones that follow from the sale, as after an upgrade.
	Stale bool

	id int64
}

// ExpiryIsSuspended reports whether an outage keeps the sale's orders from expiring.
func (s ScheduledSale) ExpiryIsSuspended() bool { return s.ExpirySuspended(s.Heartbeat, s.Now) }

// ScheduledSale reads one sale for its due work.
func (l *Reader) ScheduledSale(ctx context.Context, slug string) (ScheduledSale, error) {
	s, err := l.findSale(ctx, l.db, slug)
	if err != nil {
		return ScheduledSale{}, err
	}
	found, err := l.withHeartbeats(ctx, []storedSale{s})
	if err != nil {
		return ScheduledSale{}, err
	}
	return found[0], nil
}

// WithUnpaid returns the sales that have unpaid orders.
func (l *Reader) WithUnpaid(ctx context.Context) ([]ScheduledSale, error) {
	sales, err := l.listStored(ctx, l.reads, `closed = 0 AND unpaid > 0`)
	if err != nil {
		return nil, err
	}
	return l.withHeartbeats(ctx, sales)
}

func (l *Reader) withHeartbeats(ctx context.Context, sales []storedSale) ([]ScheduledSale, error) {
	heartbeats, err := selectHeartbeats(ctx, l.db, sales)
	found := make([]ScheduledSale, len(sales))
	for i, s := range sales {
		stale := s.original.JobDue != toMillis(s.FirstJobDue()) || s.original.ExpiryDue != toMillis(s.ExpiryDue())
		found[i] = ScheduledSale{Sale: s.Sale, Heartbeat: heartbeats[s.id], Now: s.readAt, Stale: stale, id: s.id}
	}
	return found, err
}

// Overdue returns up to limit of a sale's unpaid orders whose pay_by is at or before the deadline. It returns them
// in the order of their deadlines, from after the given order on. The index puts orders with the same deadline in the
// order of n. Naming n in ORDER BY would make MySQL sort all of the overdue orders for each page.
func (l *Reader) Overdue(
	ctx context.Context, s ScheduledSale, deadline time.Time, after RecordedOrder, limit int,
) ([]RecordedOrder, error) {
	from := after.PayBy
	if from.IsZero() {
		from = fromMillis(1)
	}
	return selectOrders(ctx, l.db, orderQuery{
		tables: []string{storedSale{Sale: s.Sale}.table(sale.Unpaid)},
		index:  "by_deadline",
		where: `sale_id = ? AND status = 'unpaid' AND (pay_by = ? AND n > ? OR pay_by > ? AND pay_by <= ?)
			ORDER BY pay_by LIMIT ?`,
		args: arguments{s.id, from, after.N, from, deadline, limit},
	})
}

// firstDeadline returns the earliest pay_by of a sale's unpaid orders, or the zero time if it has none.
func firstDeadline(ctx context.Context, tx *sqlx.Tx, s storedSale) (time.Time, error) {
	var first []time.Time
	query := `SELECT pay_by FROM ` + s.table(sale.Unpaid) + ` /*! FORCE INDEX (by_deadline) */
		WHERE sale_id = ? AND status = 'unpaid' ORDER BY pay_by LIMIT 1`
	if err := tx.SelectContext(ctx, &first, query, s.id); err != nil || len(first) == 0 {
		return time.Time{}, err
	}
	return first[0].UTC(), nil
}
