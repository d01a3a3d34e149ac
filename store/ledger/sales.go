package ledger

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// storedSale is a sale as it was read from the database. The other tables refer to the sale by its numeric id.
type storedSale struct {
	sale.Sale
	id       int64
	readAt   time.Time // when the row was read, according to the database's clock
	original saleRow   // the row as it was read, for detecting which columns have changed
}

// saleID is an SQL subquery that looks up a sale's numeric ID. Its placeholder takes the sale's slug.
const saleID = `(SELECT id FROM sales WHERE slug = ?)`

// saleRow is a row of the sales table.
type saleRow struct {
	ID             int64  `db:"id"`
	Slug           string `db:"slug"`
	Details        []byte `db:"details"` // the sale's encoded settings
	Closed         bool   `db:"closed"`
	Seq            int64  `db:"seq"`
	Token          string `db:"token"`
	Items          int    `db:"items"`
	Pools          int    `db:"pools"`
	Unpaid         int64  `db:"unpaid"`
	Confirmed      int64  `db:"confirmed"`
	Expired        int64  `db:"expired"`
	Cancelled      int64  `db:"cancelled"`
	Failed         int64  `db:"failed"`
	ConfirmedMinor string `db:"confirmed_minor"`
	TakingsMinor   string `db:"takings_minor"`
	RefundDueMinor string `db:"refund_due_minor"`
	RefundedMinor  string `db:"refunded_minor"`
	PartialMinor   string `db:"partial_minor"`
	DiscountMinor  string `db:"discount_minor"`
	UnpaidSince    int64  `db:"unpaid_since_ms"`
	Waiting        int64  `db:"waiting"`
	Draw           []byte `db:"draw"`
	Delivered      bool   `db:"delivered"` // true if the webhook has accepted all of the sale's events
	Archived       bool   `db:"archived"`
	FirstDeadline  int64  `db:"first_deadline_ms"`
	ServeAt        int64  `db:"serve_at_ms"`
	ExpiryDue      int64  `db:"expiry_due_ms"`
	JobDue         int64  `db:"job_due_ms"`
}

func (s storedSale) row() saleRow {
	row := saleRow{
		ID:             s.id,
		Slug:           s.Slug,
		Details:        codec.AppendSettings(nil, s.Settings),
		Closed:         s.Closed,
		Seq:            s.Head.Seq,
		Token:          s.Head.Token,
		Items:          s.Items,
		Pools:          s.Pools,
		Unpaid:         s.Totals.Unpaid,
		Confirmed:      s.Totals.Confirmed,
		Expired:        s.Totals.Expired,
		Cancelled:      s.Totals.Cancelled,
		Failed:         s.Totals.Failed,
		ConfirmedMinor: s.Totals.ConfirmedMinor.String(),
		TakingsMinor:   s.Totals.TakingsMinor.String(),
		RefundDueMinor: s.Totals.RefundDueMinor.String(),
		RefundedMinor:  s.Totals.RefundedMinor.String(),
		PartialMinor:   s.Totals.PartialMinor.String(),
		DiscountMinor:  s.Totals.DiscountMinor.String(),
		UnpaidSince:    toMillis(s.UnpaidSince),
		Waiting:        s.Totals.Waiting,
		Delivered:      s.original.Delivered && s.Head.Seq == s.original.Seq,
		Archived:       s.original.Archived && s.Head.Seq == s.original.Seq,
		FirstDeadline:  toMillis(s.FirstDeadline),
		ServeAt:        toMillis(s.ServeAt),
		ExpiryDue:      toMillis(s.ExpiryDue()),
		JobDue:         toMillis(s.FirstJobDue()),
	}
	if s.Draw != (sale.Draw{}) {
		row.Draw = codec.AppendDraw(nil, s.Draw)
	}
	return row
}

func (r versionedSale) sale() (storedSale, error) {
	settings, damage := codec.ReadSettings(r.Details)
	sum := func(digits string) sale.Sum {
		parsed, err := sale.ParseSum(digits)
		damage = errors.Join(damage, err)
		return parsed
	}
	var draw sale.Draw
	if r.Draw != nil || settings.HasDraw() {
		var err error
		draw, err = codec.ReadDraw(r.Draw)
		damage = errors.Join(damage, err)
	}
	totals := sale.Totals{
		Waiting:        r.Waiting,
		Unpaid:         r.Unpaid,
		Confirmed:      r.Confirmed,
		Expired:        r.Expired,
		Cancelled:      r.Cancelled,
		Failed:         r.Failed,
		ConfirmedMinor: sum(r.ConfirmedMinor),
		TakingsMinor:   sum(r.TakingsMinor),
		RefundDueMinor: sum(r.RefundDueMinor),
		RefundedMinor:  sum(r.RefundedMinor),
		PartialMinor:   sum(r.PartialMinor),
		DiscountMinor:  sum(r.DiscountMinor),
	}
	if damage != nil {
		return storedSale{}, codec.Unreadable("the row of sale "+r.Slug, damage)
	}
	return storedSale{id: r.ID, readAt: fromMillis(r.Now), original: r.saleRow, Sale: sale.Sale{
		Settings:      settings,
		Closed:        r.Closed,
		Head:          sale.Position{Seq: r.Seq, Token: r.Token},
		Items:         r.Items,
		Pools:         r.Pools,
		Totals:        totals,
		Draw:          draw,
		UnpaidSince:   fromMillis(r.UnpaidSince),
		FirstDeadline: fromMillis(r.FirstDeadline),
		ServeAt:       fromMillis(r.ServeAt),
	}}, nil
}

// versionedSale is the result of one query that reads a sale's row, the schema version and the database's time.
type versionedSale struct {
	saleRow
	Version int64 `db:"schema_version"`
	Now     int64 `db:"now_ms"` // the database's time at the start of the query
}

// selectSales reads the sales that match the condition and are not deleted. The same query checks the schema version.
// Every transaction locks its sale with this query, so the version check needs no extra round trip.
func (l *Reader) selectSales(
	ctx context.Context, q sqlx.QueryerContext, where string, args ...any,
) ([]versionedSale, error) {
	var rows []versionedSale
	query := `SELECT ` + columnList[saleRow]() + `, (` + selectVersion + `) AS schema_version, ` +
		l.nowMillis + ` AS now_ms FROM sales WHERE deleted = 0 AND ` + where
	if err := sqlx.SelectContext(ctx, q, &rows, query, args...); err != nil {
		return nil, l.explainByVersion(ctx, q, err)
	}
	if len(rows) == 0 {
		return nil, nil
	}
	return rows, l.checkVersion(rows[0].Version)
}

func (l *Reader) findSale(ctx context.Context, q sqlx.QueryerContext, slug string) (storedSale, error) {
	return l.readSale(ctx, q, slug, "")
}

// lockSale locks the sale's row and reads it. A transaction must call lockSale before it writes anything, so that all
// transactions take their locks in the same order. In SQLite, the transaction has already locked the whole database.
func (l *Reader) lockSale(ctx context.Context, tx *sqlx.Tx, slug string) (storedSale, error) {
	start := time.Now()
	s, err := l.readSale(ctx, tx, slug, l.forUpdate)
	if err != nil {
		return storedSale{}, err
	}
	// s.readAt is the database's time from before the wait for the lock, but we need the time after the wait. After a
	// short wait, we add the duration that the local clock has measured. A long wait may mean that this process was
	// paused, which can make the local measurement wrong. So after a long wait, we read the database's clock again.
	if waited := time.Since(start); waited < 100*time.Millisecond {
		s.readAt = s.readAt.Add(waited)
		return s, nil
	}
	s.readAt, err = l.now(ctx, tx)
	return s, err
}

func (l *Reader) readSale(ctx context.Context, q sqlx.QueryerContext, slug, locking string) (storedSale, error) {
	if !sale.ValidSlug(slug) {
		return storedSale{}, sale.ErrSaleNotFound
	}
	rows, err := l.selectSales(ctx, q, `slug = ?`+locking, slug)
	if err != nil {
		return storedSale{}, fmt.Errorf("reading sale %s: %w", slug, err)
	}
	if len(rows) == 0 {
		return storedSale{}, sale.ErrSaleNotFound
	}
	return rows[0].sale()
}

// listStored returns the sales that match the condition. It logs and skips a sale whose row cannot be decoded, so that
// one damaged row does not stop the other sales.
func (l *Reader) listStored(
	ctx context.Context, q sqlx.QueryerContext, where string, args ...any,
) ([]storedSale, error) {
	rows, err := l.selectSales(ctx, q, where, args...)
	if err != nil {
		return nil, fmt.Errorf("listing sales: %w", err)
	}
	sales := make([]storedSale, 0, len(rows))
	for _, row := range rows {
		s, err := row.sale()
		if err != nil {
			l.log.Error("skipping a sale whose row cannot be read", "sale", row.Slug, "error", err)
			continue
		}
		sales = append(sales, s)
	}
	return sales, nil
}

// Sale returns a sale's settings and totals, without its items and pools.
func (l *Reader) Sale(ctx context.Context, slug string) (sale.Sale, error) {
	s, err := l.findSale(ctx, l.db, slug)
	return s.Sale, err
}

// LiveSales returns the sales that are not closed.
func (l *Reader) LiveSales(ctx context.Context) ([]ListedSale, error) {
	return l.listSales(ctx, l.reads, `closed = 0`)
}

// Head identifies the last journal entry of a sale that is not closed.
type Head struct {
	Slug string
	sale.Position
}

// SlugsOf returns the Slug field of each [Head].
func SlugsOf(heads []Head) []string {
	slugs := make([]string, len(heads))
	for i, head := range heads {
		slugs[i] = head.Slug
	}
	return slugs
}

// LiveHeads identifies the last journal entry of every sale that is not closed. It reads much less data than
// [Reader.LiveSales].
func (l *Reader) LiveHeads(ctx context.Context) (heads []Head, err error) {
	if err := l.readAndCheckVersion(ctx, l.db); err != nil {
		return nil, err
	}
	const query = `SELECT slug, seq, token FROM sales /*! FORCE INDEX (by_closed) */ WHERE closed = 0`
	if err := l.db.SelectContext(ctx, &heads, query); err != nil {
		return nil, fmt.Errorf("listing live sales: %w", err)
	}
	return heads, nil
}

// LockedHead identifies the last entry in a sale's journal. If another transaction has the sale's lock, LockedHead
// waits until that transaction ends. So the result takes into account any entries that the other transaction commits.
func (l *Reader) LockedHead(ctx context.Context, slug string) (head sale.Position, err error) {
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lockSale(ctx, tx, slug)
		head = s.Head
		return err
	})
	return head, err
}

// writeSales updates the rows of the sales that the transaction has changed. It sets only the columns that have
// changed.
func writeSales(ctx context.Context, tx *sqlx.Tx, batches []*saleBatch) error {
	var before, after []saleRow
	for _, b := range batches {
		s := b.sale
		s.Sale = b.set.Sale
		if row := s.row(); !reflect.DeepEqual(row, s.original) {
			before = append(before, s.original)
			after = append(after, row)
		}
	}
	columns := slices.DeleteFunc(changedColumns(before, after), func(c string) bool { return c == "id" || c == "slug" })
	return update(ctx, tx, updateSpec{table: "sales", key: "id", columns: columns}, after)
}
