package store

import (
	"context"
	"time"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Overview is a sale as the ledger and the gate have it together.
type Overview struct {
	ledger.Catalogue
	Gate gate.View // it has no phase if Redis did not answer
}

// Units returns an item's units as the gate has them or, if it cannot say, as
// the ledger has.
func (o Overview) Units(item sale.Stocked) gate.Units {
	if at, ok := o.Gate.Items[item.SKU]; ok && o.Gate.Phase.Whole() {
		return at.Units
	}
	return gate.Units{Stock: item.Stock, Unpaid: item.Unpaid, Confirmed: item.Confirmed}
}

// Now returns the time by the clock that decides the window, if it can be read.
func (o Overview) Now() time.Time {
	if o.Gate.Now.IsZero() {
		return time.Now()
	}
	return o.Gate.Now
}

// Overview reads a sale for an operator. It is never cached, and works while
// Redis is away.
func (s *Store) Overview(ctx context.Context, slug string) (Overview, error) {
	catalogue, err := s.Ledger.Catalogue(ctx, slug)
	if err != nil || catalogue.Sale.Closed {
		return Overview{Catalogue: catalogue}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	view, err := s.Gate.LookWithItems(ctx, slug)
	if err != nil {
		s.log.Warn("showing a sale without its gate", "sale", slug, "error", err)
	}
	return Overview{catalogue, view}, nil
}
