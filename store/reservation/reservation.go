// Package reservation contains the steps that a door takes to store a new order. It reserves units at the gate, and
// writes receipts to MySQL.
package reservation

import (
	"context"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
	"doorbuster/store/query"
)

// Reserver makes reservations and writes their receipts.
type Reserver struct {
	ledger   *ledger.Ledger
	gate     *gate.Gate
	outdated context.Context
	queries  *query.Queries
}

func New(p parts.Parts, queries *query.Queries) *Reserver {
	return &Reserver{
		ledger:   p.Ledger,
		gate:     p.Gate,
		outdated: p.Outdated,
		queries:  queries,
	}
}

// Reservation is the gate's answer to one order request.
type Reservation struct {
	sale.Result
	phase gate.Phase
}

// Decided reports whether the result comes from a gate that was ready. If not, pass the reservation to
// [Reserver.AnswerUndecided].
func (r Reservation) Decided() bool { return r.phase == gate.Ready }

// BatchKey returns a key that is equal for all sales whose requests can share one call to [Reserver.Reserve].
func (r *Reserver) BatchKey(slug string) string { return r.gate.BatchKey(slug) }

// Reserve asks the gates to accept or refuse up to [sale.MaxEntryOrders] order requests, in one round trip. The sales
// of all the requests must have the same [Reserver.BatchKey]. The argument "maxQueued" limits how many accepted orders
// of one sale may wait to be recorded. At that limit, the gate refuses new orders with a "busy" error.
func (r *Reserver) Reserve(ctx context.Context, requests []sale.Request, maxQueued int) ([]Reservation, error) {
	if err := context.Cause(r.outdated); err != nil {
		return nil, err
	}
	reservations := make([]Reservation, len(requests))
	damaged := map[string]error{}
	for i, answer := range r.gate.Reserve(ctx, requests, maxQueued) {
		reservations[i] = Reservation{Result: answer.Result, phase: answer.Phase}
		if answer.Err != nil && gate.Damaged(answer.Err) {
			damaged[requests[i].ID.Sale()] = answer.Err
		}
	}
	for slug, err := range damaged {
		r.gate.MarkDirtyIfDamaged(ctx, slug, err)
	}
	return reservations, nil
}

// AnswerUndecided answers an order request that the gate could neither accept nor refuse, because the gate was not
// ready. A closed sale's gate is not ready either. If the sale is closed and the request is a retry for an existing
// order, the result is that order. In all other cases, the result is an error.
func (r *Reserver) AnswerUndecided(ctx context.Context, request sale.Request, undecided Reservation) sale.Result {
	if undecided.Err != nil {
		return undecided.Result
	}
	return r.queries.AnswerWithoutGate(ctx, request, undecided.phase)
}

// AddRefusals adds the counts to the sale's counters of refused orders in Redis.
func (r *Reserver) AddRefusals(ctx context.Context, slug string, counts map[sale.Code]int64) error {
	return r.gate.AddRefusals(ctx, slug, counts)
}
