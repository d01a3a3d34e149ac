package main

import (
	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
)

func identityLimits() []wire.Limit {
	return []wire.Limit{{By: "phone", Units: 1}, {By: "card", Units: 1}}
}

// identified gives the order a phone and a card that no other order has.
func identified(o crowd.Order) crowd.Order {
	o.Fields = `"sku":"size-0","identities":{"phone":"+49` + o.Key + `","card":"fp_` + o.Key + `"}`
	return o
}

func withIdentities(s *scenarioRun) (figures, error) {
	limited := hotSale()
	limited.Limits = identityLimits()
	if err := s.open(limited); err != nil {
		return nil, err
	}
	return s.commitOrders(s.timedLoad(s.door.DoorURL), func(n int) crowd.Order { return identified(hotOrder(n)) })
}
