package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// DueSale identifies a sale whose scheduled work is due, such as expiring orders or making the draw.
type DueSale struct {
	ID   int64
	Slug string
}

// leaseIsFree is an SQL condition. It is true if no worker has the lease (a temporary exclusive right) to do the sale's
// scheduled work. The end of a lease is stored as a time on Redis's clock, so pass that clock's current time for both
// placeholders.
//
// A lease also counts as free if it ends more than two minutes from now. No lease is that long, so the clock must have
// been set back after the lease was taken.
const leaseIsFree = `(until_ms <= ? OR until_ms > ? + 120000)`

// DueSales returns up to 1,000 sales whose scheduled work is due. It skips a sale if a worker has already claimed that
// work with [Ledger.TakeLease].
//
// Orders must not expire during an outage. While a sale works normally, doors regularly store the current time as the
// sale's heartbeat. During an outage, the heartbeat stops. So DueSales treats an order as overdue only when the
// heartbeat has reached the order's expiry time.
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
		return nil, fmt.Errorf("listing sales with scheduled work that is due: %w", l.explainByVersion(ctx, l.db, err))
	}
	return due, nil
}

const setLease = `UPDATE leases SET until_ms = ? WHERE sale_id = ?`

// TakeLease tries to take the lease on the sale's scheduled work for the given duration. The result is true on success.
// The lease only prevents duplicate work. The data stays correct even without the lease, because the ledger checks
// every command under the sale's lock.
func (l *Ledger) TakeLease(ctx context.Context, due DueSale, lease time.Duration) (taken bool, err error) {
	now := l.GateNow().UnixMilli()
	result, err := l.db.ExecContext(ctx, setLease+` AND `+leaseIsFree, now+lease.Milliseconds(), due.ID, now, now)
	if err != nil {
		return false, fmt.Errorf("taking the lease on the scheduled work of %s: %w", due.Slug, err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// EndLease releases the lease on the sale's scheduled work. Any worker can take the lease again after the delay given
// by the argument pause.
func (l *Ledger) EndLease(ctx context.Context, due DueSale, pause time.Duration) error {
	if _, err := l.db.ExecContext(ctx, setLease, l.GateNow().Add(pause).UnixMilli(), due.ID); err != nil {
		return fmt.Errorf("releasing the lease on the scheduled work of %s: %w", due.Slug, err)
	}
	return nil
}

// ScheduledSale is a sale together with the data that a worker needs for the sale's scheduled work.
type ScheduledSale struct {
	sale.Sale
	Heartbeat sale.Heartbeat
	Now       time.Time // when the sale was read, according to the database's clock
	// The sale's row stores when the next order may expire and when the next background job must run. Stale is true if
	// these stored times differ from the times computed from the sale's current state, for example after an upgrade.
	Stale bool

	id int64
}

// ExpiryIsSuspended reports whether the sale's orders cannot expire now because of a current or recent outage.
func (s ScheduledSale) ExpiryIsSuspended() bool { return s.ExpirySuspended(s.Heartbeat, s.Now) }

// ScheduledSale reads one sale together with its heartbeat. The heartbeat is the last time at which a door confirmed
// that buyers could pay and could see their orders.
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

// SalesWithUnpaidOrders returns the sales that have unpaid orders.
func (l *Reader) SalesWithUnpaidOrders(ctx context.Context) ([]ScheduledSale, error) {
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

// OverdueOrders returns one page of the sale's unpaid orders whose "pay_by" is at or before "deadline", sorted by
// "pay_by". The page has at most "limit" orders. The argument "after" is the last order of the previous page.
//
// Several orders can have the same "pay_by", so paging uses the order's number (the column "n") as a tie-breaker. The
// index "by_deadline" is already sorted by both columns, so ORDER BY names only "pay_by". If ORDER BY also named "n",
// MySQL would sort all overdue orders again for each page.
func (l *Reader) OverdueOrders(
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

// firstDeadline returns the earliest pay_by of the sale's unpaid orders, or the zero time if there are no unpaid
// orders.
func firstDeadline(ctx context.Context, tx *sqlx.Tx, s storedSale) (time.Time, error) {
	var first []time.Time
	query := `SELECT pay_by FROM ` + s.table(sale.Unpaid) + ` /*! FORCE INDEX (by_deadline) */
		WHERE sale_id = ? AND status = 'unpaid' ORDER BY pay_by LIMIT 1`
	if err := tx.SelectContext(ctx, &first, query, s.id); err != nil || len(first) == 0 {
		return time.Time{}, err
	}
	return first[0].UTC(), nil
}
