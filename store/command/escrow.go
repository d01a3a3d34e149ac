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

// escrowAttempt tries a command once. The escrow is empty on the first attempt. The result "unchanged" is true only if
// the command has certainly changed nothing. After a failed COMMIT, for example, that is not certain.
type escrowAttempt func(sale.Escrow) (unchanged bool, err error)

// WithEscrow runs a command by calling the function "try". Each time the ledger answers that the command needs an
// escrow, WithEscrow takes that escrow at the gate and calls the function again.
func (r *Runner) WithEscrow(ctx context.Context, slug string, try escrowAttempt) error {
	var escrow sale.Escrow
	for tries := 0; ; tries++ {
		unchanged, err := try(escrow)
		// End the escrow here only if the command has certainly changed nothing. Otherwise the command may have used
		// the units, so the gate must not sell them. The escrow will then end later: either the gate applies the
		// command's change, or the escrow expires.
		if unchanged {
			r.releaseEscrow(ctx, slug, escrow)
		}
		needed, isNeeded := errors.AsType[*sale.EscrowNeededError](err)
		if !isNeeded {
			return err
		}
		if needed.Demand.Kind == sale.StopOrders && tries == 0 {
			// This kind of escrow briefly blocks all new orders, so try to avoid it. It is needed by commands that
			// existing orders can forbid, such as removing an item. So first record the orders that the gate has
			// accepted, and retry the command. If one of these orders forbids the command, the command fails before it
			// asks for the escrow.
			err = r.RecordQueued(ctx, slug, 0)
		} else {
			escrow, err = r.takeEscrow(ctx, slug, needed)
		}
		if err != nil {
			return err
		}
	}
}

// takeEscrow asks the gate for the escrow that the ledger requires. If the gate refuses, the field Refusal of the
// result says why. If takeEscrow returns an empty Escrow and a nil error, the caller should retry the command.
func (r *Runner) takeEscrow(ctx context.Context, slug string, needed *sale.EscrowNeededError) (sale.Escrow, error) {
	current, err := r.ledger.Sale(ctx, slug)
	if err != nil {
		return sale.Escrow{}, err
	}
	escrow := sale.Escrow{Demand: needed.Demand, Deadline: needed.Deadline, ID: rand.Text()}
	answer, err := r.requestEscrow(ctx, slug, escrow, current.Head.Seq)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		// Retry once. A timeout does not prove that Redis has failed, because this process may have been frozen for a
		// moment.
		answer, err = r.requestEscrow(ctx, slug, escrow, current.Head.Seq)
	}
	switch {
	case errors.Is(err, gate.ErrContended) || errors.Is(err, gate.ErrBehind):
		return sale.Escrow{}, pauseBeforeRetry(ctx)
	case err != nil && (needed.Demand.Kind == sale.ForOrder || needed.Demand.Kind == sale.ForWaitingOrder):
		// The gate is unavailable, but payments must work without Redis. So the command will run without an escrow, and
		// only the data in MySQL will be checked. Some accepted orders may exist only in receipts. Record those orders
		// first, so that their units are not counted as free.
		r.log.Warn("the gate is unavailable, so the ledger alone decides a late payment or an order change",
			"sale", slug, "error", err)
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

// requestEscrow asks the gate for an escrow. If the gate has not applied the journal up to entry number seq,
// requestEscrow applies the missing journal entries and asks again.
func (r *Runner) requestEscrow(
	ctx context.Context, slug string, escrow sale.Escrow, seq int64,
) (gate.EscrowReply, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.RedisIO/2)
	defer cancel()
	answer, err := r.gate.Escrow(ctx, slug, escrow.ID, escrow.Demand, seq)
	if errors.Is(err, gate.ErrBehind) {
		switch failure := r.UpdateGate(ctx, slug, seq); {
		case errors.Is(failure, errJournalRead):
			// MySQL failed, not the gate. Keep ErrBehind in the error, because ErrBehind makes the caller retry.
			// Without ErrBehind, the caller would treat the gate as unavailable, and run the command without an
			// escrow.
			return answer, errors.Join(err, failure)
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

// releaseEscrow ends an escrow, so that the gate can sell its units again. Call it only if the command that needed the
// escrow has changed nothing. Otherwise the gate could sell units that the command has used. If releaseEscrow fails, a
// worker ends the escrow after it has expired.
func (r *Runner) releaseEscrow(ctx context.Context, slug string, escrow sale.Escrow) {
	if escrow.ID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timing.BestEffortCall)
	defer cancel()
	if err := r.gate.Release(ctx, slug, escrow.ID); err != nil {
		r.log.Warn("cannot release an escrow; a worker will free its units when it expires", "sale", slug, "error", err)
	}
}
