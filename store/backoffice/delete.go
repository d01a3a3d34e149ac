package backoffice

import (
	"context"
	"errors"

	"doorbuster/sale"
)

// Delete deletes a sale from MySQL and Redis. A sale with orders can be deleted only if the sale is closed and the
// argument "confirmed" is true. Those two conditions do not apply to a rehearsal (a temporary sale for a load test). If
// Delete is interrupted, a second call or a worker finishes the deletion.
func (o *Office) Delete(ctx context.Context, slug string, confirmed bool) error {
	err := o.commands.WithEscrow(ctx, slug, func(escrow sale.Escrow) (unchanged bool, err error) {
		err = o.ledger.Delete(ctx, slug, confirmed, escrow)
		_, needsEscrow := errors.AsType[*sale.EscrowNeededError](err)
		return needsEscrow || sale.CodeOf(err) != "", err
	})
	if err != nil {
		return err
	}
	at, err := o.gate.Status(ctx, slug)
	if err != nil {
		return err
	}
	return errors.Join(o.gates.RemoveGate(ctx, slug, at), o.ledger.Purge(ctx))
}
