package rig

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Hall replaces a sale's items with three items that can be ordered together. The tickets "adult" (price 60.00) and
// "child" (price 20.00) share a pool with the given number of seats. The item "programme" (price 5.00) is in no pool.
// Each new item gets the stock of the sale's original first item.
func Hall(seats int64) func(*wire.NewSale) {
	return func(s *wire.NewSale) {
		stock := s.Items[0].Stock
		s.MaxLines = new(int64(3))
		s.Pools = []wire.NewPool{{Name: "hall", Stock: seats}}
		s.Items = []wire.NewItem{
			{SKU: "adult", Price: 6000, Stock: stock, Pools: []string{"hall"}},
			{SKU: "child", Price: 2000, Stock: stock, Pools: []string{"hall"}},
			{SKU: "programme", Price: 500, Stock: stock},
		}
	}
}

// Lines parses a text such as "2 adult, 1 child" into order lines.
func Lines(text string) (lines []wire.NewLine) {
	for part := range strings.SplitSeq(text, ", ") {
		digits, sku, _ := strings.Cut(part, " ")
		quantity, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			panic(fmt.Errorf("parsing the order lines %q: %w", text, err))
		}
		lines = append(lines, wire.NewLine{SKU: sku, Quantity: &quantity})
	}
	return lines
}

// OrderBasket sends an order with a new idempotency key. The lines are in the format of [Lines].
func (s *Shop) OrderBasket(buyer, lines string) Reply {
	s.t.Helper()
	return s.OrderWith(rand.Text(), wire.NewOrder{Buyer: &buyer, Lines: Lines(lines)})
}

// BuyBasket sends an order like [Shop.OrderBasket], and waits until the order is recorded.
func (s *Shop) BuyBasket(buyer, lines string) wire.Order {
	s.t.Helper()
	return s.Recorded(s.OrderBasket(buyer, lines))
}

// The Recorded method checks that the reply has the status 202. It then waits until the accepted order is recorded, and
// returns that order.
func (s *Shop) Recorded(accepted Reply) (o wire.Order) {
	s.t.Helper()
	o = accepted.Is("202").Order()
	Eventually(s.t, "the order is recorded", func() bool {
		o = s.Backend.Get("/v1/orders/"+string(o.ID), "Prefer: wait=5").Order()
		return o.Status != sale.Queued
	})
	return o
}

// ChangeLines asks the door to replace the order's lines, provided that the order's version is still o.Version. The
// lines are in the format of [Lines].
func (s *Shop) ChangeLines(o wire.Order, lines string) Reply {
	s.t.Helper()
	return s.Act(o.ID, "change", JSON(wire.LinesChange{Lines: Lines(lines), Version: o.Version}))
}

// Seats reads the sale's first pool from the admin API. A pool is a stock that several items share. In a sale that was
// set up with [Hall], the first pool is the seats that the two kinds of tickets share.
func (s *Shop) Seats() wire.Pool {
	s.t.Helper()
	return s.Sale().Pools[0]
}
