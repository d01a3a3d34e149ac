package store

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Receipt is orders of one sale that a door has accepted. It stays in MySQL until they are recorded.
type Receipt = ledger.Receipt

// ReceiptName names a receipt by its sale and its id.
type ReceiptName = ledger.ReceiptName

// NewReceipts returns a receipt for each sale that the orders are of, and the task that names those receipts. The
// receipts share a new id, which grows with the time.
func NewReceipts(orders []sale.Order) (receipts []Receipt, task codec.Task) {
	task.Receipt = uuid.Must(uuid.NewV7()).String() // it fails only if crypto/rand does, which never returns an error
	for _, ofSale := range sale.BySale(orders) {
		receipts = append(receipts, ledger.NewReceipt(task.Receipt, ofSale))
		task.Sales = append(task.Sales, codec.NewTaskSale(ofSale))
	}
	return receipts, task
}

// WriteReceipts puts receipts into MySQL. After an error it is safe to write them again.
func (s *Store) WriteReceipts(ctx context.Context, receipts []Receipt) error {
	return s.ledger.WriteReceipts(ctx, receipts)
}

// ProbeWrite checks that MySQL would take a door's receipts.
func (s *Store) ProbeWrite(ctx context.Context) error { return s.ledger.ProbeWrite(ctx) }

// AwaitOnDisk returns nil once Redis's append-only file has these reservations, which must be of one lane.
func (s *Store) AwaitOnDisk(ctx context.Context, orders []sale.Order) error {
	return s.gate.AwaitOnDisk(ctx, orders)
}

// OverdueReceipts returns, for each sale that has receipts of at least that age, the last of those receipts.
func (s *Store) OverdueReceipts(ctx context.Context, age time.Duration) ([]ReceiptName, error) {
	return s.ledger.OverdueReceipts(ctx, age)
}

// SalesWithOldReservations returns the live sales whose gates have a reservation of at least that age.
func (s *Store) SalesWithOldReservations(ctx context.Context, age time.Duration) ([]string, error) {
	heads, err := s.ledger.LiveHeads(ctx)
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	return s.gate.SalesWithOldReservations(ctx, slugsOf(heads), age), err
}

// RecoverReservations is [Store.RecordQueued] for reservations that seem forgotten. They may only seem so because the
// gate lacks their entries. While Redis refuses those entries, recording the same orders again would not help.
func (s *Store) RecoverReservations(ctx context.Context, slug string, age time.Duration) error {
	current, err := s.ledger.Sale(ctx, slug)
	if err != nil {
		return err
	}
	if err := s.updateGate(ctx, slug, current.Head.Seq); err != nil {
		return err
	}
	return s.RecordQueued(ctx, slug, age)
}

// RecordQueued records every order that a sale's gate had reserved at least age ago. It records the sale's receipts
// first. What the gate still has after that never got a receipt, or has its receipt on the way.
func (s *Store) RecordQueued(ctx context.Context, slug string, age time.Duration) error {
	view, err := s.gate.View(ctx, slug)
	if err != nil {
		s.markDirtyIfDamaged(ctx, slug, err)
		return err
	}
	if err := s.recordInbox(ctx, slug); err != nil {
		return err
	}
	var damage error
	err = s.gate.VisitPending(ctx, slug, view.Now.Add(-age), func(page []gate.StoredOrder) error {
		for _, found := range page {
			damage = cmp.Or(damage, found.Damage)
		}
		_, err := s.recordPending(ctx, slug, page)
		return err
	})
	s.markDirtyIfDamaged(ctx, slug, cmp.Or(err, damage))
	return err
}
