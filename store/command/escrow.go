package command

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// escrowAttempt runs a command with an escrow, which is empty at first. unchanged says that the command is known to have
// changed nothing. That is not known after a failed COMMIT, for example.
type escrowAttempt func(sale.Escrow) (unchanged bool, err error)

// WithEscrow runs a command again and again, for as long as the ledger answers that it needs an escrow.
func (r *Runner) WithEscrow(ctx context.Context, slug string, try escrowAttempt) error {
	var escrow sale.Escrow
	for tries := 0; ; tries++ {
		unchanged, err := try(escrow)
		// Otherwise the gate ends the escrow as it applies the change, or a worker frees the escrow when it expires.
		if unchanged {
			r.releaseEscrow(ctx, slug, escrow)
		}
		needed, isNeeded := errors.AsType[*sale.EscrowNeededError](err)
		if !isNeeded {
			return err
		}
		if needed.Demand.Kind == sale.StopOrders && tries == 0 {
			// A queued order may be reason enough to refuse the command, and then no buyer need be stopped.
			err = r.RecordQueued(ctx, slug, 0)
		} else {
			escrow, err = r.takeEscrow(ctx, slug, needed)
		}
		if err != nil {
			return err
		}
	}
}

// takeEscrow returns the gate's answer to a demand. If the caller should just ask the ledger again, it is empty.
func (r *Runner) takeEscrow(ctx context.Context, slug string, needed *sale.EscrowNeededError) (sale.Escrow, error) {
	current, err := r.ledger.Sale(ctx, slug)
	if err != nil {
		return sale.Escrow{}, err
	}
	escrow := sale.Escrow{Demand: needed.Demand, Deadline: needed.Deadline, ID: rand.Text()}
	answer, err := r.requestEscrow(ctx, slug, escrow, current.Head.Seq)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		answer, err = r.requestEscrow(ctx, slug, escrow, current.Head.Seq) // it may have been this process that stood still
	}
	switch {
	case errors.Is(err, gate.ErrContended) || errors.Is(err, gate.ErrBehind):
		return sale.Escrow{}, pauseBeforeRetry(ctx)
	case err != nil && needed.Demand.Kind == sale.ForOrder:
		// Payments must work without Redis. The receipts then tell the ledger of the queued orders.
		r.log.Warn("deciding a late payment or a change without the gate", "sale", slug, "error", err)
		return sale.Escrow{Demand: needed.Demand, Waived: true}, r.RecordAllReceipts(ctx, slug)
	case errors.Is(err, gate.ErrNotReady):
		return sale.Escrow{}, sale.ErrRebuilding
	case err != nil:
		return sale.Escrow{}, err
	case answer.Refusal != nil:
		return sale.Escrow{Demand: needed.Demand, Deadline: needed.Deadline, Refusal: answer.Refusal}, nil
	case answer.RecordFirst:
		if err := r.RecordQueued(ctx, slug, 0); err != nil {
			r.releaseEscrow(ctx, slug, escrow)
			return sale.Escrow{}, err
		}
	}
	return escrow, nil
}

// requestEscrow asks for an escrow. If the gate lacks entries up to seq, it applies them first.
func (r *Runner) requestEscrow(ctx context.Context, slug string, escrow sale.Escrow, seq int64) (gate.EscrowReply, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.RedisIO/2)
	defer cancel()
	answer, err := r.gate.Escrow(ctx, slug, escrow.ID, escrow.Demand, seq)
	if errors.Is(err, gate.ErrBehind) {
		switch failure := r.UpdateGate(ctx, slug, seq); {
		case errors.Is(failure, errJournalRead):
			return answer, errors.Join(err, failure) // the gate is in order, so the ledger must not decide alone
		case failure != nil:
			return answer, failure
		}
		answer, err = r.gate.Escrow(ctx, slug, escrow.ID, escrow.Demand, seq)
	}
	r.gate.MarkDirtyIfDamaged(ctx, slug, err)
	return answer, err
}

func pauseBeforeRetry(ctx context.Context) error {
	select {
	case <-time.After(25 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return sale.ErrBusy
	}
}

// releaseEscrow ends an escrow whose command has changed nothing. If that fails, a worker frees the escrow later.
func (r *Runner) releaseEscrow(ctx context.Context, slug string, escrow sale.Escrow) {
	if escrow.ID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timing.BestEffortCall)
	defer cancel()
	if err := r.gate.Release(ctx, slug, escrow.ID); err != nil {
		r.log.Warn("units stay in escrow until a worker frees them", "sale", slug, "error", err)
	}
}
