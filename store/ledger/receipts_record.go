package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/batch"
	"doorbuster/sale"
)

// A receipt is deleted in the same transaction in which its orders are recorded. If a receipt cannot be decoded or
// recorded, we call the receipt "stuck". A stuck receipt stays in the table, with the error in the column "problem".
// Workers skip a stuck receipt until it is time for a retry.

// ReceiptSummary summarises one sale's unrecorded receipts. A receipt is left out if an attempt to record it has
// failed.
type ReceiptSummary struct {
	Sale     string `db:"slug"`
	First    string // the lowest receipt ID
	Last     string // the highest receipt ID
	Receipts int
	Orders   int
	Size     int
}

// Weight estimates the cost of recording all of the summarised receipts. See the function [Weight].
func (i ReceiptSummary) Weight() int { return Weight(i.Orders, i.Size) }

// ReceiptSummaries returns one summary of unrecorded receipts for each given sale. Sales without such receipts are
// omitted. ReceiptSummaries takes no lock.
func (l *Reader) ReceiptSummaries(ctx context.Context, slugs []string) (inboxes []ReceiptSummary, err error) {
	for chunk := range slices.Chunk(slugs, maxRows) {
		var rows []ReceiptSummary
		query := `SELECT slug, MIN(id) AS first, MAX(id) AS last, COUNT(*) AS receipts, SUM(orders) AS orders,
			SUM(size) AS size FROM receipts WHERE slug IN ` + placeholders(len(chunk)) +
			` AND problem = '' GROUP BY slug`
		if err := l.db.SelectContext(ctx, &rows, query, withStrings(nil, chunk)...); err != nil {
			return nil, fmt.Errorf("reading receipts: %w", err)
		}
		inboxes = append(inboxes, rows...)
	}
	return inboxes, nil
}

// FindReceipts checks which of the given receipts still exist, and returns those receipts as map keys. The map value is
// the error from a failed attempt to record the receipt, or "" if no attempt has failed.
//
// Receipts of different sales can have the same ID. Put such receipts next to each other in "names". They then share
// one SQL condition, which keeps the query short.
func (l *Reader) FindReceipts(ctx context.Context, names []ReceiptName) (problems map[ReceiptName]string, err error) {
	keys := make([]rowKey[string], len(names))
	for i, name := range names {
		keys[i] = rowKey[string]{name.ID, name.Sale}
	}
	problems = map[ReceiptName]string{}
	for where, args := range keyConditions("id", "slug", keys) {
		var rows []struct {
			ReceiptName
			Problem string
		}
		query := `SELECT slug, id, problem FROM receipts /*! FORCE INDEX (PRIMARY) */ WHERE ` + where
		if err := l.db.SelectContext(ctx, &rows, query, args...); err != nil {
			return nil, fmt.Errorf("looking for receipts: %w", err)
		}
		for _, row := range rows {
			problems[row.ReceiptName] = row.Problem
		}
	}
	return problems, nil
}

// HasReceipts reports whether the sale has any receipts, including receipts whose recording has failed.
func (l *Reader) HasReceipts(ctx context.Context, slug string) (has bool, err error) {
	err = l.db.GetContext(ctx, &has, `SELECT EXISTS (SELECT 1 FROM receipts WHERE slug = ?)`, slug)
	return has, err
}

// Recording is the result of recording one sale's receipts.
type Recording struct {
	Commit
	Next string // the ID of the first receipt that is left for the next transaction, or "" if no receipt is left
	// Split is true if the database refused a row, or may have. The orders are then retried in smaller and smaller
	// transactions, to find the order that causes the error.
	Split bool
}

// RecordReceipts waits for the sale's lock and records the sale's oldest receipts. The argument "maxWeight" limits the
// estimated cost of the work (see [Weight]).
//
// The argument "through" names the newest receipt that the caller wants recorded. If another process has already
// recorded that receipt and all older ones, RecordReceipts records nothing. Any newer receipts have their own
// background tasks, so workers record them later.
func (l *Ledger) RecordReceipts(ctx context.Context, through ReceiptName, maxWeight int) (r Recording, err error) {
	var decoded decodedReceipts
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		r = Recording{}
		s, err := l.lockSale(ctx, tx, through.Sale)
		if err != nil {
			return err
		}
		// A receipt may contain one order or a thousand. So we read the sizes first, to decide how many receipts to
		// load.
		sizes, err := selectReceipts(ctx, tx, `id, orders, size`, []string{s.Slug}, maxWeight+1)
		if err != nil || len(sizes) == 0 {
			return err
		}
		if sizes[0].ID > through.ID {
			r.Next = sizes[0].ID
			return nil
		}
		n := batch.Fit(sizes, maxWeight, func(r *Receipt) int { return Weight(r.Orders, r.Size) })
		receipts, err := selectReceipts(ctx, tx, columnList[Receipt](), []string{s.Slug}, n)
		if err != nil || len(receipts) == 0 {
			return err
		}
		// Set r.Next to the first receipt that was not loaded. Search for that receipt by ID and not by position,
		// because the two queries above may have seen different receipts. Between the queries, a door may have inserted
		// a receipt with a lower ID.
		if i := slices.IndexFunc(sizes, func(r Receipt) bool { return r.ID > receipts[len(receipts)-1].ID }); i >= 0 {
			r.Next = sizes[i].ID
		}
		decoded = decodeReceipts(receipts)
		if r.Commit, err = l.runOneSale(ctx, tx, s, decoded.commands); err != nil {
			return err
		}
		return l.removeOrMarkReceipts(ctx, tx, decoded.outcomes(r.Results))
	})
	switch {
	case errors.Is(err, sale.ErrSaleNotFound):
		_, err = l.db.ExecContext(ctx, `DELETE FROM receipts WHERE slug = ? AND id <= ?`, through.Sale, through.ID)
	case isRowRefusal(err) || mayBeRowRefusal(err):
		r.Split = true
		if r.Commit, err = l.Commit(ctx, through.Sale, decoded.commands); err == nil {
			err = l.removeOrMarkReceipts(ctx, l.db, decoded.outcomes(r.Results))
		}
	}
	return r, err
}

// SharedRecording is the result of recording the receipts of several sales in one transaction.
type SharedRecording struct {
	Commits []Commit
	Locked  map[string]bool // the slugs of the sales that the transaction was able to lock
}

// RecordTogether records the receipts of several sales in one transaction. It skips a sale if another transaction has
// the lock of the sale or of its series. If RecordTogether returns an error, the receipts may still be unrecorded. The
// caller should then record each sale's receipts separately, to find out which sale causes the error.
func (l *Ledger) RecordTogether(ctx context.Context, inboxes []ReceiptSummary) (r SharedRecording, err error) {
	var slugs []string
	// Doors may have written more receipts since the caller counted the receipts. So the query's LIMIT is higher than
	// the caller's count.
	limit := 100
	for _, inbox := range inboxes {
		slugs = append(slugs, inbox.Sale)
		limit += 2 * inbox.Receipts
	}
	r.Locked = map[string]bool{}
	err = transactOnce(ctx, l.shared, func(tx *sqlx.Tx) error {
		where := `slug IN ` + placeholders(len(slugs)) + l.skipLocked
		sales, err := l.listStored(ctx, tx, where, withStrings(nil, slugs)...)
		if err != nil {
			return err
		}
		if sales, err = l.withFreeSeries(ctx, tx, sales); err != nil || len(sales) == 0 {
			return err
		}
		slugs = slugs[:0]
		for _, s := range sales {
			slugs = append(slugs, s.Slug)
			r.Locked[s.Slug] = true
		}
		receipts, err := selectReceipts(ctx, tx, columnList[Receipt](), slugs, limit)
		if err != nil {
			return err
		}
		r.Commits, err = l.recordAll(ctx, tx, sales, receipts)
		return err
	})
	return r, err
}

func (l *Ledger) recordAll(ctx context.Context, tx *sqlx.Tx, sales []storedSale, receipts []Receipt) ([]Commit, error) {
	bySale := map[string][]Receipt{}
	for _, r := range receipts {
		bySale[r.Sale] = append(bySale[r.Sale], r)
	}
	t := l.newTransaction(tx)
	var decoded []decodedReceipts
	for _, s := range sales {
		if len(bySale[s.Slug]) > 0 {
			decoded = append(decoded, decodeReceipts(bySale[s.Slug]))
			t.add(s, decoded[len(decoded)-1].commands)
		}
	}
	commits, err := l.run(ctx, t)
	if err != nil {
		return nil, err
	}
	var outcomes []receiptOutcome
	for i := range commits {
		outcomes = append(outcomes, decoded[i].outcomes(commits[i].Results)...)
	}
	return commits, l.removeOrMarkReceipts(ctx, tx, outcomes)
}

// selectReceipts reads at most "limit" receipts of the given sales, sorted by sale and receipt ID. It reads only the
// given columns. A receipt is skipped if its column "problem" contains an error from an earlier attempt to record it.
func selectReceipts(ctx context.Context, tx *sqlx.Tx, columns string, slugs []string, limit int) ([]Receipt, error) {
	var receipts []Receipt
	query := `SELECT ` + columns + ` FROM receipts WHERE slug IN ` + placeholders(len(slugs)) +
		` AND problem = '' ORDER BY slug, id LIMIT ?`
	if err := tx.SelectContext(ctx, &receipts, query, append(withStrings(nil, slugs), limit)...); err != nil {
		return nil, fmt.Errorf("reading receipts: %w", err)
	}
	return receipts, nil
}

// receiptOutcome is the result of recording one receipt. The field "problem" is nil if all of the receipt's orders were
// recorded.
type receiptOutcome struct {
	ReceiptName
	orders  int
	problem error
}

// decodedReceipts contains one sale's receipts, and the commands that record their orders.
type decodedReceipts struct {
	receipts []receiptOutcome
	commands []sale.Command
}

func decodeReceipts(receipts []Receipt) (o decodedReceipts) {
	for _, r := range receipts {
		orders, err := r.Read()
		name := ReceiptName{Sale: r.Sale, ID: r.ID}
		o.receipts = append(o.receipts, receiptOutcome{ReceiptName: name, orders: len(orders), problem: err})
		o.commands = append(o.commands, sale.Records(orders)...)
	}
	return o
}

// outcomes returns the outcome of each receipt. The argument must contain one result for each command in o.commands.
func (o decodedReceipts) outcomes(results []sale.Result) []receiptOutcome {
	for i := range o.receipts {
		r := &o.receipts[i]
		if refusal := sale.FirstError(results[:r.orders]); refusal != nil {
			r.problem = fmt.Errorf("receipt %s of %s has an order that cannot be recorded: %w", r.ID, r.Sale, refusal)
		}
		results = results[r.orders:]
	}
	return o.receipts
}

// removeOrMarkReceipts deletes the receipts whose orders were all recorded. It marks every other receipt as stuck, by
// storing the error in the receipt's column "problem".
func (l *Ledger) removeOrMarkReceipts(ctx context.Context, db sqlx.ExecerContext, outcomes []receiptOutcome) error {
	var recorded []rowKey[string]
	for _, r := range outcomes {
		if r.problem == nil {
			recorded = append(recorded, rowKey[string]{r.Sale, r.ID})
			continue
		}
		l.log.Error("a receipt cannot be recorded; it stays in the receipts table and will be retried",
			"sale", r.Sale, "id", r.ID, "error", r.problem)
		problem := strings.ToValidUTF8(fmt.Sprintf("%.250s", r.problem), "")
		mark := `UPDATE receipts SET problem = ?, written_ms = ` + l.nowMillis + ` WHERE slug = ? AND id = ?`
		if _, err := db.ExecContext(ctx, mark, problem, r.Sale, r.ID); err != nil {
			return fmt.Errorf("marking receipt %s of %s as stuck: %w", r.ID, r.Sale, err)
		}
	}
	for where, args := range keyConditions("slug", "id", recorded) {
		// The receipts table is small, so MySQL prefers to scan the whole table. A scan would wait for rows that other
		// transactions have locked. FORCE INDEX prevents the scan. But the hint works only if the statement reads a
		// column outside the primary key. So we add the condition "size >= 0", which is always true.
		const remove = `DELETE /*! receipts */ FROM receipts /*! FORCE INDEX (PRIMARY) */ WHERE size >= 0 AND `
		if _, err := db.ExecContext(ctx, remove+where, args...); err != nil {
			return fmt.Errorf("deleting receipts: %w", err)
		}
	}
	return nil
}
