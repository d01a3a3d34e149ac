package reservation

import (
	"context"

	"github.com/google/uuid"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// NewReceipts groups the orders by sale, and returns one receipt for each sale. It also returns a task that tells a
// worker to record those receipts. All of the receipts get the same new ID, which is a UUID that sorts by time.
func NewReceipts(orders []sale.Order) (receipts []ledger.Receipt, task codec.Task) {
	// NewV7 fails only if crypto/rand fails, and crypto/rand never returns an error.
	id := uuid.Must(uuid.NewV7()).String()
	for _, ofSale := range sale.BySale(orders) {
		receipts = append(receipts, ledger.NewReceipt(id, ofSale))
		task.Receipts = append(task.Receipts, codec.NewTaskReceipt(id, ofSale))
	}
	return receipts, task
}

// WriteReceipts inserts the receipts into MySQL. It is safe to retry after an error.
func (r *Reserver) WriteReceipts(ctx context.Context, receipts []ledger.Receipt) error {
	return r.ledger.WriteReceipts(ctx, receipts)
}

// ProbeWrite makes a test write, to check that MySQL would accept receipts.
func (r *Reserver) ProbeWrite(ctx context.Context) error { return r.ledger.ProbeWrite(ctx) }

// AwaitOnDisk waits until Redis has synced the given orders to its append-only file. The orders may belong to different
// sales, but [Reserver.BatchKey] must return the same key for each of those sales.
func (r *Reserver) AwaitOnDisk(ctx context.Context, orders []sale.Order) error {
	return r.gate.AwaitOnDisk(ctx, orders)
}
