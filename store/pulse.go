package store

import (
	"context"
	"time"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Awaiting is a live sale that has unpaid orders, with its pulse.
type Awaiting = ledger.Awaiting

// Awaiting returns the sales that have unpaid orders.
func (s *Store) Awaiting(ctx context.Context) ([]Awaiting, error) { return s.ledger.Awaiting(ctx) }

// PulseTaker notes, for each sale with unpaid orders, that its buyers can pay and see their orders. Only a door
// has one, since that is the way that they come.
type PulseTaker struct {
	Store *Store

	heads map[string]int64 // each sale's last entry, at the pass before
}

// RunOnce makes one pass.
func (p *PulseTaker) RunOnce(ctx context.Context) error {
	s := p.Store
	awaiting, err := s.ledger.Awaiting(ctx)
	if err != nil {
		return err
	}
	headsBefore := p.heads
	p.heads = map[string]int64{}
	var due []Awaiting
	var sales []sale.Sale
	for _, a := range awaiting {
		p.heads[a.Slug] = a.Head.Seq
		if a.Now.Sub(a.Pulse.At).Abs() >= sale.PulseInterval/2 { // otherwise another door has just been here
			due = append(due, a)
			sales = append(sales, a.Sale)
		}
	}

	// A busy sale's row is nearly always locked, but its journal moves. A quiet one's lock can be tried.
	var busy, quiet []Awaiting
	for i, at := range s.standings(ctx, sales) {
		before, seen := headsBefore[due[i].Slug]
		switch {
		case at.Phase != gate.Ready || at.Seq < before: // buyers cannot see their orders as they are
		case seen && due[i].Head.Seq > before:
			busy = append(busy, due[i])
		default:
			quiet = append(quiet, due[i])
		}
	}
	unlocked, err := s.ledger.Unlocked(ctx, quiet)
	if err != nil {
		return err
	}
	return s.ledger.WritePulses(ctx, append(busy, unlocked...))
}

// standings does not wait long for one node of a cluster, whose gates then have no phase.
func (s *Store) standings(ctx context.Context, sales []sale.Sale) []gate.Standing {
	ctx, cancel := context.WithTimeout(ctx, 700*time.Millisecond)
	defer cancel()
	return s.gate.Standings(ctx, sales)
}
