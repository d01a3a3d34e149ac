package rig

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Hall makes a sale one of baskets: adults at 60.00 and children at 20.00, who share so many seats, and
// programmes at 5.00, which need none. Each item has the stock that was given for shoes.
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

// Lines returns the lines that a text such as "2 adult, 1 child" stands for.
func Lines(text string) (lines []wire.NewLine) {
	for part := range strings.SplitSeq(text, ", ") {
		digits, sku, _ := strings.Cut(part, " ")
		quantity, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			panic(fmt.Errorf("the lines %q: %w", text, err))
		}
		lines = append(lines, wire.NewLine{SKU: sku, Quantity: &quantity})
	}
	return lines
}

// OrderBasket orders such lines for the buyer, under a new key.
func (s *Shop) OrderBasket(buyer, lines string) Reply {
	s.t.Helper()
	return s.OrderWith(rand.Text(), wire.NewOrder{Buyer: &buyer, Lines: Lines(lines)})
}

// BuyBasket orders such lines, and waits until the order is recorded.
func (s *Shop) BuyBasket(buyer, lines string) wire.Order {
	s.t.Helper()
	return s.Recorded(s.OrderBasket(buyer, lines))
}

// Recorded waits until the order that a 202 has accepted is recorded.
func (s *Shop) Recorded(accepted Reply) (o wire.Order) {
	s.t.Helper()
	o = accepted.Is("202").Order()
	Eventually(s.t, "the order is recorded", func() bool {
		o = s.Backend.Get("/v1/orders/"+string(o.ID), "Prefer: wait=5").Order()
		return o.Status != sale.Queued
	})
	return o
}

// Amend asks for an order, as it has been read, to have such lines.
func (s *Shop) Amend(o wire.Order, lines string) Reply {
	s.t.Helper()
	return s.Act(o.ID, "change", JSON(wire.LinesChange{Lines: Lines(lines), Version: o.Version}))
}

// Seats returns the first pool as an operator sees it.
func (s *Shop) Seats() wire.Pool {
	s.t.Helper()
	return s.Sale().Pools[0]
}
