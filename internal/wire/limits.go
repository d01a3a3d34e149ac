package wire

import "doorbuster/sale"

// Limit is one of a sale's limits by identity or across sales.
//
//nolint:lll // a struct tag cannot be split over several lines
type Limit struct {
	By       string `json:"by" example:"phone" doc:"The name of the identity by which units are counted, such as 'phone'. To count by the buyer's ID, use 'buyer' together with a series."`
	Units    int64  `json:"units" example:"1" doc:"The most units that all orders with the same identity may have together."`
	Series   string `json:"series,omitzero" doc:"A name of your choice. All sales with the same 'series' and the same 'by' share one count."`
	Required bool   `json:"required,omitzero" doc:"Whether an order without this identity is refused. Otherwise the limit does not apply to such an order."`
}

// LimitsOf converts a sale's limits to their API representation.
func LimitsOf(limits sale.Limits) []Limit {
	return Each(limits.List(), func(l sale.Limit) Limit {
		return Limit{By: l.By, Units: l.Units, Series: l.Series, Required: l.Required}
	})
}

// SaleLimits validates a list of limits, and converts it to [sale.Limits].
func SaleLimits(list []Limit) (sale.Limits, error) {
	return sale.NewLimits(Each(list, func(l Limit) sale.Limit {
		return sale.Limit{By: l.By, Units: l.Units, Series: l.Series, Required: l.Required}
	}))
}
