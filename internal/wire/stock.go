package wire

import (
	"cmp"

	"doorbuster/sale"
)

// NewItem is the definition of an item.
//
//nolint:lll // a struct tag cannot be split over several lines
type NewItem struct {
	SKU           string `json:"sku"`
	Name          string `json:"name,omitzero" doc:"The item's name, which buyers see. The default is the SKU."`
	Price         int64  `json:"price_minor"`
	Stock         int64  `json:"stock"`
	LimitPerBuyer int64  `json:"limit_per_buyer,omitzero"`
	Paused        bool   `json:"paused,omitzero"`

	Pools []string `json:"pools,omitempty" doc:"The names of up to 5 of the sale's pools (shared stocks). Each ordered unit of the item also takes one unit from each of these pools."`

	ImageURL     string `json:"image_url,omitzero" doc:"The http or https address of a public picture of the item."`
	RegularPrice int64  `json:"regular_price_minor,omitzero" doc:"The item's price outside the sale, which buyers see next to the sale's price."`
	Metadata     Texts  `json:"metadata,omitzero" doc:"Your own text values, which buyers never see. The limit is 20 values and 1 KiB in total."`
}

// Item converts the definition to a [sale.Item], or returns the first validation error.
func (n NewItem) Item() (sale.Item, error) {
	pools, err := sale.NewPoolNames(n.Pools)
	metadata, metadataErr := n.Metadata.Metadata()
	item := sale.Item{
		SKU:           n.SKU,
		Name:          cmp.Or(n.Name, n.SKU),
		Price:         n.Price,
		Stock:         n.Stock,
		LimitPerBuyer: n.LimitPerBuyer,
		Paused:        n.Paused,
		Pools:         pools,
		ImageURL:      n.ImageURL,
		RegularPrice:  n.RegularPrice,
		Metadata:      metadata,
	}
	return item, cmp.Or(item.Check(), err, metadataErr)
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
		ImageURL:      i.ImageURL,
		RegularPrice:  i.RegularPrice,
		Metadata:      TextsOf(i.Metadata.Values()),
	}
}

// Item is an item as the admin API returns it.
//
//nolint:lll // a struct tag cannot be split over several lines
type Item struct {
	SKU           string `json:"sku"`
	Name          string `json:"name"`
	Price         int64  `json:"price_minor"`
	LimitPerBuyer int64  `json:"limit_per_buyer"`
	Paused        bool   `json:"paused"`
	Stock         int64  `json:"stock"`
	Shortfall     int64  `json:"shortfall" doc:"The number of units that are missing because the stock is too low for the existing orders. For example, if orders hold 10 units and the stock is set to 8, the shortfall is 2."`
	Available     int64  `json:"available" doc:"The number of units that buyers can order now. An item can belong to pools, which are stocks that several items share. The number is then also limited by the free units in each of the item's pools."`
	Unpaid        int64  `json:"unpaid"`
	Confirmed     int64  `json:"confirmed"`
	Waiting       int64  `json:"waiting" doc:"The number of orders on the waiting list that want this item."`

	Pools        []string      `json:"pools,omitempty"`
	ImageURL     string        `json:"image_url,omitzero"`
	RegularPrice int64         `json:"regular_price_minor,omitzero"`
	Metadata     sale.Metadata `json:"metadata,omitzero"`
}

// Items is the list of a sale's items that the door returns to the shop's backend.
type Items struct {
	Items []Item `json:"items"`
}

// ItemOf converts an item to its representation in the admin API.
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
		ImageURL:      i.ImageURL,
		RegularPrice:  i.RegularPrice,
		Metadata:      i.Metadata,
	}
}

// NewPool is the definition of a pool.
type NewPool struct {
	Name  string `json:"name" example:"hall"`
	Stock int64  `json:"stock"`
}

// Pool is a pool (a stock that several items share) as the admin API returns it.
//
//nolint:lll // a struct tag cannot be split over several lines
type Pool struct {
	Name      string `json:"name"`
	Stock     int64  `json:"stock"`
	Shortfall int64  `json:"shortfall" doc:"The number of units that are missing because the stock is too low for the existing orders. For example, if orders hold 10 units and the stock is set to 8, the shortfall is 2."`
	Available int64  `json:"available" doc:"The number of the pool's units that buyers can order now."`
	Unpaid    int64  `json:"unpaid"`
	Confirmed int64  `json:"confirmed"`
}

// PoolOf converts a pool to its representation in the admin API.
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

// ChangedItem is the response to a request that changes an item.
//
//nolint:lll // a struct tag cannot be split over several lines
type ChangedItem struct {
	Item
	AtOldPrice int64 `json:"unpaid_orders_at_old_price,omitzero" doc:"The number of unpaid orders that keep an earlier price of this item. Present only if the request sets a price and such orders exist."`
}
