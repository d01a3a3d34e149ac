package main

import (
	"context"
	"fmt"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// drawReport is the section about the draw in the output of the command "rehearse". The durations are measured from the
// start of the draw.
type drawReport struct {
	Lots   int     `json:"lots"`
	Served float64 `json:"winners_served_seconds"`
	Placed float64 `json:"all_placed_seconds"`
}

// runDraw starts the draw after all buyers have entered. runDraw then pays for the winning orders, but leaves a
// percentage of them unpaid (c.Abandon). The unpaid orders expire, and their units go to orders on the waiting list.
// runDraw pays for every order that gets units in this way.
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

// noPaymentsExpected reports whether all payments have arrived. It returns true if every item meets one of these
// conditions:
//   - The item is sold out: all its units belong to confirmed orders.
//   - Nobody wants the item's unsold units: no order holds them, and no order is waiting for them.
//
// The function uses the counts in s.Items, not s.Totals. The server reads s.Totals before s.Items, so s.Totals may miss
// an order that has just received its units.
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

// payServedOrders pays for the orders that have received units since the last call. Some orders are skipped on purpose,
// so that they expire. The set `seen` contains the IDs of the orders from earlier calls, and each call adds the new IDs
// to the set.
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
