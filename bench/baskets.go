package main

import (
	"fmt"
	"strings"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// baskets measures orders of three lines, whose items share a pool.
func baskets(s *stage) (figures, error) {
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
	return s.commit(s.timed(s.door.DoorURL), func(n int) crowd.Order {
		o := hotOrder(n)
		o.Fields = `"lines":[{"sku":"size-0"},{"sku":"size-1"},{"sku":"size-2"}]`
		return o
	})
}

// withMetadata measures single orders that each have their own 200 bytes of metadata.
func withMetadata(s *stage) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	address := strings.Repeat("x", 150)
	return s.commit(s.timed(s.door.DoorURL), func(n int) crowd.Order {
		o := hotOrder(n)
		o.Fields = fmt.Sprintf(`"sku":"size-0","metadata":{"address":"%s","name":"%-24s","cart":"%011d"}`,
			address, o.Buyer, n)
		return o
	})
}
