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

// rehearsedDraw is the part of a rehearsal's report that is about its draw. Its times count from the draw's.
type rehearsedDraw struct {
	Lots   int     `json:"lots"`
	Served float64 `json:"winners_served_seconds"`
	Placed float64 `json:"all_placed_seconds"`
}

// holdDraw makes the draw of a crowd that has entered. Some winners abandon their orders, and all who are served
// in their stead pay.
func (c *rehearseCommand) holdDraw(ctx context.Context, admin client.Client, drop crowd.Drop) (*rehearsedDraw, error) {
	defer spin("drawing and serving")()
	const slowest = time.Millisecond // for each buyer
	ctx, cancel := context.WithTimeout(ctx, 2*c.Window+time.Minute+time.Duration(c.Buyers)*slowest)
	defer cancel()
	if err := admin.DrawNow(ctx, drop.Sale); err != nil {
		return nil, err
	}
	start := time.Now()
	report := &rehearsedDraw{}
	seen := map[string]bool{}
	for {
		s, err := admin.Sale(ctx, drop.Sale)
		if err != nil {
			return nil, fmt.Errorf("waiting for the draw: %w", err)
		}
		if report.Served == 0 && s.Draw.Lots != nil && nobodyFits(s) {
			report.Served = time.Since(start).Seconds()
		}
		if report.Placed == 0 && s.Draw.State == "drawn" {
			report.Placed = time.Since(start).Seconds()
		}
		if report.Placed > 0 && nobodyWillPay(s) {
			break
		}
		if s.Totals.Created() > int64(len(seen)) {
			if err := c.payTheServed(ctx, admin, drop, seen); err != nil {
				return nil, err
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	drawn, err := client.VerifyDraw(ctx, c.URL[0]+client.Path("sales", drop.Sale))
	report.Lots = len(drawn.List)
	return report, err
}

func nobodyFits(s wire.Sale) bool {
	for _, item := range s.Items {
		if item.Waiting > 0 && item.Unpaid+item.Confirmed < item.Stock {
			return false
		}
	}
	return true
}

// nobodyWillPay reports whether each unit is paid for, or free with nobody in line. It leaves out the sale's
// totals, which are read before the items and so may lack orders that have just been served.
func nobodyWillPay(s wire.Sale) bool {
	for _, item := range s.Items {
		unsold := item.Stock - item.Confirmed
		unwanted := item.Waiting == 0 && item.Available == unsold
		if unsold > 0 && !unwanted {
			return false
		}
	}
	return true
}

// payTheServed pays for those that are new among the unpaid orders, unless they are to be abandoned.
func (c *rehearseCommand) payTheServed(
	ctx context.Context, admin client.Client, drop crowd.Drop, seen map[string]bool,
) error {
	unpaid, err := admin.Exported(ctx, drop.Sale, sale.Unpaid, "id")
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
