package reservation

import (
	"context"

	"github.com/google/uuid"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// NewReceipts returns a receipt for each sale that the orders are of, and the task that names those receipts. The
// receipts share a new id, which grows with the time.
func NewReceipts(orders []sale.Order) (receipts []ledger.Receipt, task codec.Task) {
	task.Receipt = uuid.Must(uuid.NewV7()).String() // it fails only if crypto/rand does, which never returns an error
	for _, ofSale := range sale.BySale(orders) {
		receipts = append(receipts, ledger.NewReceipt(task.Receipt, ofSale))
		task.Sales = append(task.Sales, codec.NewTaskSale(ofSale))
	}
	return receipts, task
}

// WriteReceipts puts receipts into MySQL. After an error it is safe to write them again.
func (r *Reserver) WriteReceipts(ctx context.Context, receipts []ledger.Receipt) error {
	return r.ledger.WriteReceipts(ctx, receipts)
}

// ProbeWrite checks that MySQL would take a door's receipts.
func (r *Reserver) ProbeWrite(ctx context.Context) error { return r.ledger.ProbeWrite(ctx) }

// AwaitOnDisk returns nil once Redis's append-only file has these reservations, which must be of one lane.
func (r *Reserver) AwaitOnDisk(ctx context.Context, orders []sale.Order) error {
	return r.gate.AwaitOnDisk(ctx, orders)
}
