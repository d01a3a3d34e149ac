package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// sharedHeartbeatID is the sale_id of a special row in the table "pulses". That table stores heartbeats. A heartbeat is
// the last time at which a sale was healthy, which means that buyers could pay and could see their orders. All healthy
// sales share the heartbeat in this special row.
//
// The shared heartbeat keeps advancing, but the heartbeat of an unhealthy sale must stop. So a door copies the shared
// heartbeat into the unhealthy sale's own row, before it advances the shared heartbeat. The sale uses its own row until
// the sale is healthy again.
const sharedHeartbeatID = 0

func selectHeartbeats(
	ctx context.Context, q sqlx.QueryerContext, sales []storedSale,
) (map[int64]sale.Heartbeat, error) {
	heartbeats := map[int64]sale.Heartbeat{}
	for chunk := range slices.Chunk(sales, maxRows) {
		args := arguments{sharedHeartbeatID}
		for _, s := range chunk {
			args = append(args, s.id)
		}
		var rows []struct {
			ID        int64 `db:"sale_id"`
			At        int64 `db:"at_ms"`
			HeldUntil int64 `db:"held_until_ms"`
		}
		query := `SELECT p.sale_id, p.held_until_ms, CASE WHEN p.shared = 1 THEN a.at_ms ELSE p.at_ms END AS at_ms
			FROM pulses p JOIN pulses a ON a.sale_id = ? WHERE p.sale_id IN ` + placeholders(len(chunk))
		if err := sqlx.SelectContext(ctx, q, &rows, query, args...); err != nil {
			return nil, fmt.Errorf("reading heartbeats: %w", err)
		}
		for _, row := range rows {
			heartbeats[row.ID] = sale.Heartbeat{At: fromMillis(row.At), SuspendedUntil: fromMillis(row.HeldUntil)}
		}
	}
	return heartbeats, nil
}

// HeartbeatRound is one periodic check, in which a door tests whether buyers can pay and can see their orders. Each
// sale that passes gets a new heartbeat (a timestamp). Heartbeats decide whether unpaid orders may expire, so only
// sales with unpaid orders are checked.
type HeartbeatRound struct {
	Sales []MonitoredSale

	// The field "now" is the database's time when this round of checks began. The field "last" is the time that an
	// earlier round stored as the latest moment at which the sales were working normally.
	now, last time.Time
	// The field "partial" is true if another door has just done a health check. In that case, the field "Sales" omits
	// the sales that are already marked as healthy, because they need no new check yet.
	partial bool
}

// MonitoredSale is a sale with unpaid orders. Those orders must not expire while buyers are unable to pay, so the doors
// regularly check that the sale works.
type MonitoredSale struct {
	ID   int64
	Slug string
	Seq  int64
	// A door regularly checks whether each sale is healthy, and stores the time of the last successful check. Shared
	// is true if this sale's time is stored in one row with the other healthy sales (see [sharedHeartbeatID]).
	Shared  bool
	Healthy bool `db:"-"` // the door sets this to true if buyers can pay and can see their orders
}

// BeginHeartbeat returns the sales that a door must check. For each sale, the door sets the field "Healthy" to true if
// buyers can pay and can see their orders. The door then calls [Ledger.FinishHeartbeat] to store the results.
func (l *Ledger) BeginHeartbeat(ctx context.Context) (round HeartbeatRound, err error) {
	var last, now, version int64
	query := `SELECT at_ms, ` + l.nowMillis + `, (` + selectVersion + `) FROM pulses WHERE sale_id = ?`
	if err := l.db.QueryRowContext(ctx, query, sharedHeartbeatID).Scan(&last, &now, &version); err != nil {
		return round, fmt.Errorf("reading the heartbeat: %w", l.explainByVersion(ctx, l.db, err))
	}
	if err := l.checkVersion(version); err != nil {
		return round, err
	}
	round.now, round.last = fromMillis(now), time.UnixMilli(last)
	round.partial = round.now.Sub(round.last).Abs() < sale.HeartbeatInterval/2
	query = `SELECT /*! STRAIGHT_JOIN */ id, slug, seq, shared FROM sales /*! FORCE INDEX (by_closed) */
		JOIN pulses ON sale_id = id WHERE closed = 0 AND unpaid > 0 AND (shared = 0 OR NOT ?)`
	if err := l.db.SelectContext(ctx, &round.Sales, query, round.partial); err != nil {
		return round, fmt.Errorf("listing sales with unpaid orders: %w", err)
	}
	return round, nil
}

// UnlockedSales returns the ID of each given sale whose row is not locked. UnlockedSales never waits for a lock, and
// keeps no lock after returning.
func (l *Ledger) UnlockedSales(ctx context.Context, ids []int64) (unlocked []int64, err error) {
	for chunk := range slices.Chunk(ids, maxRows) {
		var free []int64
		query := `SELECT id FROM sales /*! FORCE INDEX (PRIMARY) */ WHERE id IN ` +
			placeholders(len(chunk)) + l.skipLocked
		if err := l.db.SelectContext(ctx, &free, query, withIDs(nil, chunk)...); err != nil {
			return nil, fmt.Errorf("checking which sales are locked: %w", err)
		}
		unlocked = append(unlocked, free...)
	}
	return unlocked, nil
}

// FinishHeartbeat stores the results of a door's check of the sales. A sale's heartbeat is the last time at which the
// sale was known to work. For the sales that passed the check ([MonitoredSale.Healthy]), the heartbeat advances to the
// start time of the check. These sales share one database row for their heartbeat.
//
// Several doors may safely call FinishHeartbeat concurrently. The time in that row never moves backwards, unless the
// database's clock was set back.
func (l *Ledger) FinishHeartbeat(ctx context.Context, round HeartbeatRound) error {
	if !slices.ContainsFunc(round.Sales, func(s MonitoredSale) bool { return s.Healthy }) {
		return nil
	}
	var unhealthy, recovered, afterOutage []int64
	for _, s := range round.Sales {
		switch {
		case s.Shared && !s.Healthy:
			unhealthy = append(unhealthy, s.ID)
		case s.Healthy && !s.Shared:
			recovered = append(recovered, s.ID)
		case s.Healthy && sale.IsOutage(round.now.Sub(round.last)):
			afterOutage = append(afterOutage, s.ID)
		}
	}
	// Workers expire orders up to the sale's heartbeat (the last time at which the sale was known to work). After an
	// outage, expiry must stay suspended for a while. So store the suspension before the new heartbeat. Otherwise a
	// worker could see only the new heartbeat, and expire orders too early.
	if err := l.suspendAfterOutages(ctx, append(afterOutage, recovered...), round.now); err != nil {
		return err
	}
	const detach = `shared = 0, at_ms = ? WHERE shared = 1`
	if err := l.updateHeartbeats(ctx, detach, round.last.UnixMilli(), unhealthy); err != nil {
		return err
	}
	now := toMillis(round.now)
	if !round.partial {
		query := `UPDATE pulses SET at_ms = ? WHERE sale_id = ? AND (at_ms < ? OR at_ms > ` + l.nowMillis + `)`
		if _, err := l.db.ExecContext(ctx, query, now, sharedHeartbeatID, now); err != nil {
			return fmt.Errorf("writing the heartbeat: %w", err)
		}
	}
	// The sales in "recovered" were not working earlier, but have just passed the door's check. Setting "shared = 1"
	// makes them use the timestamp row for working sales again. Skip this if the check is too old to trust, which
	// happens if this process was paused after the check.
	checkExpires := now + sale.MaxHeartbeatGap.Milliseconds()
	return l.updateHeartbeats(ctx, `shared = 1 WHERE `+l.nowMillis+` < ?`, checkExpires, recovered)
}

func (l *Ledger) updateHeartbeats(ctx context.Context, setAndWhere string, argument int64, ids []int64) error {
	for chunk := range slices.Chunk(ids, maxRows) {
		query := `UPDATE pulses SET ` + setAndWhere + ` AND sale_id IN ` + placeholders(len(chunk))
		if _, err := l.db.ExecContext(ctx, query, withIDs(arguments{argument}, chunk)...); err != nil {
			return fmt.Errorf("writing heartbeats: %w", err)
		}
	}
	return nil
}

// suspendAfterOutages suspends order expiry in each given sale that had an outage. Doors regularly confirm that a sale
// with unpaid orders works. An outage is a period longer than [sale.MaxHeartbeatGap] without such a confirmation.
func (l *Ledger) suspendAfterOutages(ctx context.Context, ids []int64, now time.Time) error {
	for chunk := range slices.Chunk(ids, maxRows) {
		sales, err := l.listStored(ctx, l.db, `id IN `+placeholders(len(chunk)), withIDs(nil, chunk)...)
		if err != nil {
			return err
		}
		heartbeats, err := selectHeartbeats(ctx, l.db, sales)
		if err != nil {
			return err
		}
		// Compute when each sale's orders may start to expire again. Group the sales by that moment, so that each group
		// needs only one UPDATE.
		byEnd := map[time.Time][]storedSale{}
		for _, s := range sales {
			last := heartbeats[s.id]
			if until := s.NextHeartbeat(last, now).SuspendedUntil; until.After(last.SuspendedUntil) {
				byEnd[until] = append(byEnd[until], s)
			}
		}
		for until, group := range byEnd {
			if err := l.suspendExpiry(ctx, until, group...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Ledger) suspendExpiry(ctx context.Context, until time.Time, sales ...storedSale) error {
	args := arguments{toMillis(until), toMillis(until)}
	for _, s := range sales {
		args = append(args, s.id)
	}
	query := `UPDATE pulses SET held_until_ms = ? WHERE held_until_ms < ? AND sale_id IN ` + placeholders(len(sales))
	if _, err := l.db.ExecContext(ctx, query, args...); err != nil {
		return fmt.Errorf("suspending order expiry: %w", err)
	}
	for _, s := range sales {
		l.log.Info("suspending order expiry after an outage", "sale", s.Slug, "until", until)
	}
	return nil
}

func withIDs(args arguments, ids []int64) arguments {
	for _, id := range ids {
		args = append(args, id)
	}
	return args
}
