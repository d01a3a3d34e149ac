package chaos_test

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// The type "stock" identifies either one item ("sku" is set) or one pool ("pool" is set). A pool is a supply of units
// that several items share.
type stock struct{ slug, sku, pool string }

func (s *stack) item(slug, sku string) wire.NewItem {
	items := s.clients.sales[slug].Items
	return items[slices.IndexFunc(items, func(item wire.NewItem) bool { return item.SKU == sku })]
}

// stocksOf returns every stock that provides units for the item. These are the item's own stock and the stock of each
// pool that contains the item.
func (s *stack) stocksOf(slug, sku string) []stock {
	stocks := []stock{{slug: slug, sku: sku}}
	for _, pool := range s.item(slug, sku).Pools {
		stocks = append(stocks, stock{slug: slug, pool: pool})
	}
	return stocks
}

// maxStockAt returns an upper limit for what the stock was at the given time.
func (s *stack) maxStockAt(target stock, at time.Time) int64 {
	restocks := s.clients.restocks[target]
	var added int64
	// An event's time is truncated to the millisecond. So a stock change in the same millisecond may have happened
	// before or after the event. Try both cases, and use the higher stock.
	n := sort.Search(len(restocks), func(i int) bool { return restocks[i].from.After(at) })
	if n > 0 {
		added = restocks[n-1].units
	}
	for ; n < len(restocks) && restocks[n].from.Sub(at) <= time.Millisecond; n++ {
		added = max(added, restocks[n].units)
	}
	for _, pool := range s.clients.sales[target.slug].Pools {
		if pool.Name == target.pool {
			return pool.Stock + added
		}
	}
	return s.item(target.slug, target.sku).Stock + added
}

// The usage type is a map key for counting how many units a buyer has of one item. If sku is empty, the count covers
// all items of the sale.
type usage struct{ slug, buyer, sku string }

// The holdings type counts the units held by orders, for each stock and for each buyer.
type holdings struct {
	stocks map[stock]int64
	buyers map[usage]int64
}

// count adds the units held by the order o to h. If sign is -1, it subtracts the units instead.
func (s *stack) count(h holdings, o wire.Order, sign int64) {
	if o.Status != sale.Unpaid && o.Status != sale.Confirmed {
		return
	}
	for _, line := range o.Lines {
		units := sign * line.Quantity
		h.buyers[usage{slug: o.Sale, buyer: o.Buyer}] += units
		h.buyers[usage{slug: o.Sale, buyer: o.Buyer, sku: line.SKU}] += units
		for _, target := range s.stocksOf(o.Sale, line.SKU) {
			h.stocks[target] += units
		}
	}
}

// replayEvents goes through the webhook events in order. After each event, it checks that no stock or limit is
// exceeded. It returns the history of each order, and the units that are held after the last event.
func (s *stack) replayEvents() (map[sale.OrderID][]wire.Order, holdings) {
	histories := map[sale.OrderID][]wire.Order{}
	held := holdings{stocks: map[stock]int64{}, buyers: map[usage]int64{}}
	for _, e := range s.receiver.Events() {
		o := e.Order
		history := histories[o.ID]
		if expectedEvents(o) != len(history)+1 {
			s.t.Fatalf("the event %+v arrived out of order, after %+v", e, history)
		}
		before := map[stock]int64{}
		for _, line := range o.Lines {
			for _, target := range s.stocksOf(o.Sale, line.SKU) {
				before[target] = held.stocks[target]
			}
		}
		if len(history) > 0 {
			s.count(held, history[len(history)-1], -1)
		}
		s.count(held, o, 1)
		histories[o.ID] = append(history, o)
		s.checkHoldings(held, before, e)
	}
	return histories, held
}

// checkHoldings checks the state after one event. The buyer must be within all limits, and no stock may be oversold.
// There is one exception: the operator may lower a stock below the number of held units. The orders may then keep their
// units, but the number of held units must not grow.
func (s *stack) checkHoldings(held holdings, before map[stock]int64, e wire.Event) {
	o := e.Order
	pastLimit := func(sku string, limit int64) bool {
		return limit > 0 && held.buyers[usage{slug: o.Sale, buyer: o.Buyer, sku: sku}] > limit
	}
	for _, line := range o.Lines {
		item := s.item(o.Sale, line.SKU)
		if pastLimit("", s.clients.sales[o.Sale].LimitPerBuyer) || pastLimit(line.SKU, item.LimitPerBuyer) {
			s.t.Fatalf("%+v exceeded a limit", e)
		}
		for _, target := range s.stocksOf(o.Sale, line.SKU) {
			if held.stocks[target] > max(before[target], s.maxStockAt(target, rig.Time(s.t, e.At))) {
				s.t.Fatalf("%+v oversold %+v", e, target)
			}
		}
	}
}

// sellOut buys all remaining units. The number of units that it can buy must equal the stock minus the units that
// orders already hold. In the sale basketSlug, sellOut buys only the items "adult" and "guest". That is enough to empty
// both pools (shared stocks) of the sale.
func (s *stack) sellOut(held holdings) {
	shop := s.doors[1].Shop
	for slug, skus := range map[string][]string{rig.Slug: {"shoe", "sock"}, basketSlug: {"adult", "guest"}} {
		shop.Admin.Do("PATCH /v1/sales/"+slug, `{"limit_per_buyer": 0, "payment_window_seconds": 0}`).Is("200")
		for _, sku := range skus {
			shop.Admin.Do("PATCH /v1/sales/"+slug+"/items/"+sku, `{"limit_per_buyer": 0}`).Is("200")
			left := int64(sale.MaxStock)
			for _, target := range s.stocksOf(slug, sku) {
				left = min(left, s.maxStockAt(target, time.Now())-held.stocks[target])
			}
			order := wire.NewOrder{Buyer: new("judge"), SKU: sku}
			for ; left > 0; left -= sale.MaxQuantity {
				order.Quantity = new(min(left, sale.MaxQuantity))
				id := shop.Backend.Order(slug, fmt.Sprint(sku, left), rig.JSON(order)).Is("202").Order().ID
				shop.Await(id, sale.Confirmed)
			}
			order.Quantity = nil
			shop.Backend.Order(slug, sku, rig.JSON(order)).Is("sold_out")
		}
	}
	for slug := range s.clients.sales {
		shop.Admin.Get("/v1/sales/" + slug + "/audit").Has(`{"problems": []}`)
	}
}
