package store

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// Receipt is orders of one sale that a door has accepted. It stays in MySQL until they are recorded.
type Receipt = ledger.Receipt

// ReceiptsOf returns a receipt for each sale that the task has orders of.
func ReceiptsOf(task codec.Task) []Receipt {
	var receipts []Receipt
	for slug, orders := range sale.BySale(task.Orders) {
		body := codec.AppendTask(nil, codec.Task{Receipt: task.Receipt, Orders: orders})
		receipts = append(receipts, Receipt{Sale: slug, ID: task.Receipt, Orders: len(orders), Body: body})
	}
	return receipts
}

// FittingOneWrite returns how many of the first receipts should be written together.
func FittingOneWrite(receipts []Receipt) int { return ledger.Fitting(receipts, 4*MaxCommands) }

// WriteReceipts puts receipts into MySQL. After an error it is safe to write them again.
func (s *Store) WriteReceipts(ctx context.Context, receipts []Receipt) error {
	return s.ledger.WriteReceipts(ctx, receipts)
}

// DeleteReceipts deletes, by their sale and id, receipts whose orders are all recorded.
func (s *Store) DeleteReceipts(ctx context.Context, receipts []Receipt) error {
	return s.ledger.DeleteReceipts(ctx, receipts)
}

// SalesWithOldReceipts returns the slugs of the sales that may have receipts left over.
func (s *Store) SalesWithOldReceipts(ctx context.Context) ([]string, error) {
	return s.ledger.SalesWithReceipts(ctx, timing.LeftOver)
}

// RecordLeftOverReceipts spends a turn on those of a sale's receipts that no task seems to be coming for.
// Tasks are taken in their order, so that is any which is older than the gate's oldest reservation.
func (s *Store) RecordLeftOverReceipts(ctx context.Context, slug string) error {
	age := timing.LeftOver
	briefly, cancel := context.WithTimeout(ctx, timing.Turn)
	defer cancel()
	if view, err := s.gate.Look(briefly, slug); err == nil {
		age = min(age+view.Waited, timing.Sweep)
	}
	_, err := s.recordReceipts(ctx, slug, age)
	return err
}

// recordReceiptsSoFar records the receipts that a sale has now, however many come meanwhile. It reports whether
// it came to their end. One that cannot be recorded is logged, and holds nothing up.
func (s *Store) recordReceiptsSoFar(ctx context.Context, slug string) (finished bool, err error) {
	start := time.Now()
	pass, err := s.recordReceiptsWhile(ctx, slug, func() time.Duration { return time.Since(start) })
	return pass.finished, err
}

// receiptPass is what a turn at a sale's receipts came to.
type receiptPass struct {
	finished bool // it came to their end
	stuck    int  // those that cannot be read or recorded, and stay
}

// recordReceipts spends a turn on recording and deleting a sale's receipts of at least that age.
func (s *Store) recordReceipts(ctx context.Context, slug string, age time.Duration) (receiptPass, error) {
	return s.recordReceiptsWhile(ctx, slug, func() time.Duration { return age })
}

func (s *Store) recordReceiptsWhile(
	ctx context.Context, slug string, age func() time.Duration,
) (pass receiptPass, err error) {
	query := ledger.ReceiptQuery{Sale: slug, MaxOrders: MaxCommands}
	var deadline time.Time
	for deadline.IsZero() || time.Now().Before(deadline) {
		query.Age = age()
		receipts, err := s.ledger.Receipts(ctx, query)
		if err != nil {
			return pass, err
		}
		if len(receipts) == 0 {
			pass.finished = true
			break
		}
		recorded, err := s.recordOrdersOf(ctx, slug, receipts)
		if err != nil {
			return pass, err
		}
		if err := s.ledger.DeleteReceipts(ctx, recorded); err != nil {
			return pass, err
		}
		pass.stuck += len(receipts) - len(recorded)
		query.After = receipts[len(receipts)-1].ID
		// The turn starts with the first that goes, so that those which stay cannot use it up every time.
		if deadline.IsZero() && len(recorded) > 0 {
			deadline = time.Now().Add(timing.Turn)
		}
	}
	return pass, nil
}

// recordOrdersOf returns the receipts that are not needed any more. One that cannot be read, or has an order
// that cannot be recorded, is logged and stays.
func (s *Store) recordOrdersOf(ctx context.Context, slug string, receipts []Receipt) (recorded []Receipt, err error) {
	var readable []Receipt
	var orders []sale.Order
	for _, r := range receipts {
		accepted, err := r.Read()
		if err != nil {
			s.logStuckReceipt(r, err)
			continue
		}
		r.Orders = len(accepted)
		readable = append(readable, r)
		orders = append(orders, accepted...)
	}
	results, err := s.CommitEach(ctx, slug, sale.Records(orders))
	if errors.Is(err, sale.ErrSaleNotFound) {
		return receipts, nil
	}
	if err != nil {
		return nil, err
	}
	for _, r := range readable {
		refusal := sale.FirstRefusal(results[:r.Orders])
		results = results[r.Orders:]
		if refusal != nil {
			s.logStuckReceipt(r, refusal)
			continue
		}
		recorded = append(recorded, r)
	}
	return recorded, nil
}

func (s *Store) logStuckReceipt(r Receipt, err error) {
	s.log.Error("a receipt stays in the table receipts", "sale", r.Sale, "id", r.ID, "error", err)
}
