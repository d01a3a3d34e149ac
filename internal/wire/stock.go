package wire

import (
	"cmp"

	"doorbuster/sale"
)

// NewItem is the definition of an item.
type NewItem struct {
	SKU           string `json:"sku"`
	Name          string `json:"name,omitzero" doc:"The SKU unless given"`
	Price         int64  `json:"price_minor"`
	Stock         int64  `json:"stock"`
	LimitPerBuyer int64  `json:"limit_per_buyer,omitzero"`
	Paused        bool   `json:"paused,omitzero"`

	Pools []string `json:"pools,omitempty" doc:"Up to 5 of the sale's, from which its units come too"`
}

// Item returns the item that is defined, or the first fault in it.
func (n NewItem) Item() (sale.Item, error) {
	pools, err := sale.NewPoolNames(n.Pools)
	item := sale.Item{
		SKU:           n.SKU,
		Name:          cmp.Or(n.Name, n.SKU),
		Price:         n.Price,
		Stock:         n.Stock,
		LimitPerBuyer: n.LimitPerBuyer,
		Paused:        n.Paused,
		Pools:         pools,
	}
	return item, cmp.Or(item.Check(), err)
}

func newItemOf(i sale.StockedItem) NewItem {
	return NewItem{
		SKU:           i.SKU,
		Name:          i.Name,
		Price:         i.Price,
		Stock:         i.Stock,
		LimitPerBuyer: i.LimitPerBuyer,
		Paused:        i.Paused,
		Pools:         i.Pools.List(),
	}
}

// Item is an item as an operator sees it.
type Item struct {
	SKU           string `json:"sku"`
	Name          string `json:"name"`
	Price         int64  `json:"price_minor"`
	LimitPerBuyer int64  `json:"limit_per_buyer"`
	Paused        bool   `json:"paused"`
	Stock         int64  `json:"stock"`
	Shortfall     int64  `json:"shortfall" doc:"By how many units the orders exceed the stock that was set"`
	Available     int64  `json:"available" doc:"As the gate has it, and within its pools"`
	Unpaid        int64  `json:"unpaid"`
	Confirmed     int64  `json:"confirmed"`
	Waiting       int64  `json:"waiting" doc:"Orders that wait for it"`

	Pools []string `json:"pools,omitempty"`
}

// ItemOf returns the item's document.
func ItemOf(i sale.StockedItem, available, waiting int64) Item {
	return Item{
		SKU:           i.SKU,
		Name:          i.Name,
		Price:         i.Price,
		LimitPerBuyer: i.LimitPerBuyer,
		Paused:        i.Paused,
		Stock:         i.Stock + i.Units().Shortfall(),
		Shortfall:     i.Units().Shortfall(),
		Available:     available,
		Unpaid:        i.Unpaid,
		Confirmed:     i.Confirmed,
		Waiting:       waiting,
		Pools:         i.Pools.List(),
	}
}

// NewPool is the definition of a pool.
type NewPool struct {
	Name  string `json:"name" example:"hall"`
	Stock int64  `json:"stock"`
}

// Pool is a pool as an operator sees it.
type Pool struct {
	Name      string `json:"name"`
	Stock     int64  `json:"stock"`
	Shortfall int64  `json:"shortfall" doc:"By how many units the orders exceed the stock that was set"`
	Available int64  `json:"available" doc:"As the gate has it"`
	Unpaid    int64  `json:"unpaid"`
	Confirmed int64  `json:"confirmed"`
}

// PoolOf returns the pool's document.
func PoolOf(p sale.StockedPool, available int64) Pool {
	return Pool{
		Name:      p.Name,
		Stock:     p.Stock + p.Units().Shortfall(),
		Shortfall: p.Units().Shortfall(),
		Available: available,
		Unpaid:    p.Unpaid,
		Confirmed: p.Confirmed,
	}
}
