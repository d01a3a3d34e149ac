package store

import (
	"context"
	"errors"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// Reservation is the gate's answer to one request.
type Reservation struct {
	sale.Result
	phase gate.Phase
}

// Decided reports whether a ready gate has given the result.
func (r Reservation) Decided() bool { return r.phase == gate.Ready }

// BatchKey returns a name that sales share if their requests can be reserved together.
func (s *Store) BatchKey(slug string) string { return s.gate.BatchKey(slug) }

// Reserve takes holds for up to [sale.MaxEntryOrders] requests of one lane, in one round trip. A sale with
// maxQueued orders queued is busy. The answers that are not decided go on to [Store.AnswerUndecided].
func (s *Store) Reserve(ctx context.Context, requests []sale.Request, maxQueued int) ([]Reservation, error) {
	if err := context.Cause(s.outdated); err != nil {
		return nil, err
	}
	reservations := make([]Reservation, len(requests))
	damaged := map[string]error{}
	for i, answer := range s.gate.Reserve(ctx, requests, maxQueued) {
		reservations[i] = Reservation{Result: answer.Result, phase: answer.Phase}
		if answer.Err != nil && gate.Damaged(answer.Err) {
			damaged[requests[i].ID.Sale()] = answer.Err
		}
	}
	for slug, err := range damaged {
		s.markDirtyIfDamaged(ctx, slug, err)
	}
	return reservations, nil
}

// AnswerUndecided answers a request that met no ready gate. At best it is a replay in a closed sale.
func (s *Store) AnswerUndecided(ctx context.Context, r sale.Request, undecided Reservation) sale.Result {
	if undecided.Err != nil {
		return undecided.Result
	}
	ctx, cancel := context.WithTimeout(ctx, timing.MySQLAfterGate)
	defer cancel()
	closed, err := s.closedSale(ctx, r.ID.Sale(), undecided.phase, r.Backend)
	if err != nil {
		return sale.Result{Err: err}
	}
	o, err := s.closedOrder(ctx, closed, r.ID)
	if errors.Is(err, sale.ErrOrderNotFound) {
		return sale.Result{Err: sale.ErrSaleEnded}
	}
	if err != nil {
		return sale.Result{Err: err}
	}
	return r.Replay(o)
}

// AddRefusals adds to a sale's counts of refused orders.
func (s *Store) AddRefusals(ctx context.Context, slug string, counts map[sale.Code]int64) error {
	return s.gate.AddRefusals(ctx, slug, counts)
}
