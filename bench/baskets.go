package main

import (
	"strconv"
	"strings"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// The baskets function measures the throughput of orders that each contain three items. The items share one stock.
func baskets(s *scenarioRun) (figures, error) {
	definition := definition(0, items(3, sale.MaxStock))
	definition.LimitPerBuyer = 3
	definition.MaxLines = new(int64(3))
	definition.Pools = []wire.NewPool{{Name: "hall", Stock: sale.MaxStock}}
	for i := range definition.Items {
		definition.Items[i].Pools = []string{"hall"}
	}
	if err := s.open(definition); err != nil {
		return nil, err
	}
	return s.commitOrders(s.timedLoad(s.door.DoorURL), func(n int) crowd.Order {
		o := hotOrder(n)
		o.Fields = `"lines":[{"sku":"size-0"},{"sku":"size-1"},{"sku":"size-2"}]`
		return o
	})
}

// withMetadata measures the throughput of orders that each have one item and 200 bytes of unique metadata.
func withMetadata(s *scenarioRun) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	// The metadata has 200 bytes: 15 for the three keys, 165 for the address, and 10 each for the name and the cart.
	start := `"sku":"size-0","metadata":{"address":"` + strings.Repeat("x", 165) + `","name":"`
	return s.commitOrders(s.timedLoad(s.door.DoorURL), func(n int) crowd.Order {
		o := hotOrder(n)
		number := strconv.Itoa(1e9 + n)
		o.Fields = start + number + `","cart":"` + number + `"}`
		return o
	})
}
