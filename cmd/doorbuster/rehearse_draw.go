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

// drawReport is the part of a rehearsal's report that is about its draw. Its times count from the draw's.
type drawReport struct {
	Lots   int     `json:"lots"`
	Served float64 `json:"winners_served_seconds"`
	Placed float64 `json:"all_placed_seconds"`
}

// runDraw makes the draw of a crowd that has entered. Some winners abandon their orders, and all who are served
// in their stead pay.
func (c *rehearseCommand) runDraw(ctx context.Context, admin client.Client, drop crowd.Drop) (*drawReport, error) {
	defer startSpinner("drawing and serving")()
	const timePerBuyer = time.Millisecond // for each buyer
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

// noPaymentsExpected reports whether each unit is paid for, or free with nobody in line. It leaves out the sale's
// totals, which are read before the items and so may lack orders that have just been served.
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

// payServedOrders pays for those that are new among the unpaid orders, unless they are to be abandoned.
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
