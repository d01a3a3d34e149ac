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

// A sale's receipts are its inbox. The transaction that records a receipt's orders also deletes the receipt. A receipt
// that cannot be read or recorded is stuck: it stays, with the reason in its column problem, and is passed over.

// Inbox sums up the receipts of one sale, apart from the stuck ones.
type Inbox struct {
	Sale     string `db:"slug"`
	First    string // the lowest id
	Last     string // the highest id
	Receipts int
	Orders   int
	Size     int
}

// Weight returns as how many commands the sale's receipts count.
func (i Inbox) Weight() int { return Weight(i.Orders, i.Size) }

// Inboxes returns an inbox for each of the sales that has receipts. It takes no lock.
func (l *Reader) Inboxes(ctx context.Context, slugs []string) (inboxes []Inbox, err error) {
	for chunk := range slices.Chunk(slugs, maxRows) {
		var rows []Inbox
		query := `SELECT slug, MIN(id) AS first, MAX(id) AS last, COUNT(*) AS receipts, SUM(orders) AS orders,
			SUM(size) AS size FROM receipts WHERE slug IN ` + placeholders(len(chunk)) + ` AND problem = '' GROUP BY slug`
		if err := l.db.SelectContext(ctx, &rows, query, withStrings(nil, chunk)...); err != nil {
			return nil, fmt.Errorf("reading receipts: %w", err)
		}
		inboxes = append(inboxes, rows...)
	}
	return inboxes, nil
}

// FindReceipts returns the named receipts that still exist. A receipt that is stuck has its problem, and any
// other has "". Names with the same id should be next to each other.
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

// HasReceipts reports whether a sale has any receipt, even one that is stuck.
func (l *Reader) HasReceipts(ctx context.Context, slug string) (has bool, err error) {
	err = l.db.GetContext(ctx, &has, `SELECT EXISTS (SELECT 1 FROM receipts WHERE slug = ?)`, slug)
	return has, err
}

// Recording is what recording one sale's receipts came to.
type Recording struct {
	Commit
	Next  string // the id of the first receipt that was left for the next transaction, or "" if there was none
	Split bool   // the database refused some row, so the orders were recorded in several transactions
}

// RecordReceipts records a sale's oldest receipts, up to that weight. It waits for the sale's lock. If another
// process has recorded the named receipt meanwhile, it leaves the later receipts to their own tasks.
func (l *Ledger) RecordReceipts(ctx context.Context, through ReceiptName, maxWeight int) (r Recording, err error) {
	var decoded decodedReceipts
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		r = Recording{}
		s, err := l.lockSale(ctx, tx, through.Sale)
		if err != nil {
			return err
		}
		// A receipt may hold one order or a thousand, so the sizes are read first.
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
		// A receipt with a lower id may have arrived between the two queries, and pushed a later one out.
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

// SharedRecording is what recording several sales in one transaction came to.
type SharedRecording struct {
	Commits []Commit
	Locked  map[string]bool // the sales whose locks it got
}

// RecordTogether records the receipts of several sales in one transaction. It does not wait for any sale's lock, and
// leaves out a sale that is locked. After an error nothing may have been recorded, and the caller should record each
// sale alone to find the sale that is to blame.
func (l *Ledger) RecordTogether(ctx context.Context, inboxes []Inbox) (r SharedRecording, err error) {
	var slugs []string
	limit := 100 // receipts, with room for those that have come since the inboxes were read
	for _, inbox := range inboxes {
		slugs = append(slugs, inbox.Sale)
		limit += 2 * inbox.Receipts
	}
	r.Locked = map[string]bool{}
	err = transactOnce(ctx, l.shared, func(tx *sqlx.Tx) error {
		sales, err := l.listStored(ctx, tx, `slug IN `+placeholders(len(slugs))+l.skipLocked, withStrings(nil, slugs)...)
		if err != nil || len(sales) == 0 {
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
	t := newTransaction(tx)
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

// selectReceipts returns some columns of the sales' first receipts that are not stuck.
func selectReceipts(ctx context.Context, tx *sqlx.Tx, columns string, slugs []string, limit int) ([]Receipt, error) {
	var receipts []Receipt
	query := `SELECT ` + columns + ` FROM receipts WHERE slug IN ` + placeholders(len(slugs)) +
		` AND problem = '' ORDER BY slug, id LIMIT ?`
	if err := tx.SelectContext(ctx, &receipts, query, append(withStrings(nil, slugs), limit)...); err != nil {
		return nil, fmt.Errorf("reading receipts: %w", err)
	}
	return receipts, nil
}

// receiptOutcome says whether a receipt's orders are all recorded.
type receiptOutcome struct {
	ReceiptName
	orders  int
	problem error
}

// decodedReceipts is one sale's receipts, and the commands that record their orders.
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

// outcomes takes the results of the commands.
func (o decodedReceipts) outcomes(results []sale.Result) []receiptOutcome {
	for i := range o.receipts {
		r := &o.receipts[i]
		if refusal := sale.FirstRefusal(results[:r.orders]); refusal != nil {
			r.problem = fmt.Errorf("receipt %s of %s has an order that cannot be recorded: %w", r.ID, r.Sale, refusal)
		}
		results = results[r.orders:]
	}
	return o.receipts
}

// removeOrMarkReceipts deletes the receipts whose orders are recorded, and marks the others as stuck.
func (l *Ledger) removeOrMarkReceipts(ctx context.Context, db sqlx.ExecerContext, outcomes []receiptOutcome) error {
	var recorded []rowKey[string]
	for _, r := range outcomes {
		if r.problem == nil {
			recorded = append(recorded, rowKey[string]{r.Sale, r.ID})
			continue
		}
		l.log.Error("a receipt stays in the table receipts", "sale", r.Sale, "id", r.ID, "error", r.problem)
		problem := strings.ToValidUTF8(fmt.Sprintf("%.250s", r.problem), "")
		mark := `UPDATE receipts SET problem = ?, written_ms = ` + l.nowMillis + ` WHERE slug = ? AND id = ?`
		if _, err := db.ExecContext(ctx, mark, problem, r.Sale, r.ID); err != nil {
			return fmt.Errorf("marking receipt %s of %s: %w", r.ID, r.Sale, err)
		}
	}
	for where, args := range keyConditions("slug", "id", recorded) {
		// The table is small, so MySQL would otherwise scan it, and wait for the rows that others have locked.
		// FORCE INDEX prevents that scan only if the statement also reads a column outside the key, here size.
		const remove = `DELETE /*! receipts */ FROM receipts /*! FORCE INDEX (PRIMARY) */ WHERE size >= 0 AND `
		if _, err := db.ExecContext(ctx, remove+where, args...); err != nil {
			return fmt.Errorf("deleting receipts: %w", err)
		}
	}
	return nil
}
