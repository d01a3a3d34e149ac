package main

import (
	"context"
	"fmt"
	"time"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// drawReport is the part of a rehearsal's report that describes the draw. Its durations are measured from the start of
// the draw.
type drawReport struct {
	Lots   int     `json:"lots"`
	Served float64 `json:"winners_served_seconds"`
	Placed float64 `json:"all_placed_seconds"`
}

// runDraw starts the draw after all buyers have entered, and then pays for the orders that get units. It leaves some of
// the winning orders unpaid, so that they expire and their units go to waiting orders. It pays for all of those waiting
// orders.
func (c *rehearseCommand) runDraw(ctx context.Context, admin client.Client, drop crowd.Drop) (*drawReport, error) {
	defer startSpinner("making the draw and giving units to the winners")()
	const timePerBuyer = time.Millisecond // the timeout grows by this much for each buyer
	ctx, cancel := context.WithTimeout(ctx, 2*c.Window+time.Minute+time.Duration(c.Buyers)*timePerBuyer)
	defer cancel()
	if err := admin.DrawNow(ctx, drop.Sale); err != nil {
		return nil, err
	}
	start := time.Now()
	report := &drawReport{}
	seen := map[string]bool{}
	for {
		s, err := admin.Sale(ctx, drop.Sale)
		if err != nil {
			return nil, fmt.Errorf("waiting for the draw: %w", err)
		}
		if report.Served == 0 && s.Draw.Lots != nil && nobodyCanBeServed(s) {
			report.Served = time.Since(start).Seconds()
		}
		if report.Placed == 0 && s.Draw.State == "drawn" {
			report.Placed = time.Since(start).Seconds()
		}
		if report.Placed > 0 && noPaymentsExpected(s) {
			break
		}
		if s.Totals.Created() > int64(len(seen)) {
			if err := c.payServedOrders(ctx, admin, drop, seen); err != nil {
				return nil, err
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	drawn, err := client.VerifyDraw(ctx, c.URL[0]+client.Path("sales", drop.Sale))
	report.Lots = len(drawn.List)
	return report, err
}

func nobodyCanBeServed(s wire.Sale) bool {
	for _, item := range s.Items {
		if item.Waiting > 0 && item.Unpaid+item.Confirmed < item.Stock {
			return false
		}
	}
	return true
}

// noPaymentsExpected reports whether every unit is either paid for, or available with nobody waiting for it. It uses
// the counters in s.Items, because s.Totals can be slightly older. The server reads the totals before the items, so the
// totals may not include an order that has just received its units.
func noPaymentsExpected(s wire.Sale) bool {
	for _, item := range s.Items {
		unsold := item.Stock - item.Confirmed
		unwanted := item.Waiting == 0 && item.Available == unsold
		if unsold > 0 && !unwanted {
			return false
		}
	}
	return true
}

// payServedOrders pays for the unpaid orders that are not yet in the set seen, and adds them to that set. It does not
// pay for the orders that the rehearsal deliberately leaves to expire.
func (c *rehearseCommand) payServedOrders(
	ctx context.Context, admin client.Client, drop crowd.Drop, seen map[string]bool,
) error {
	unpaid, err := admin.ExportColumn(ctx, drop.Sale, sale.Unpaid, "id")
	if err != nil {
		return err
	}
	var paying []string
	for _, id := range unpaid {
		if !seen[id] && (len(seen) >= c.Units || c.pays(len(seen))) {
			paying = append(paying, id)
		}
		seen[id] = true
	}
	return drop.PayAll(ctx, paying)
}
