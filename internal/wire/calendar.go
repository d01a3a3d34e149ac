package wire

import "doorbuster/sale"

// Calendar is one page of the public calendar.
//
//nolint:lll // a struct tag cannot be split over several lines
type Calendar struct {
	Sales []CalendarSale `json:"sales"`
	Next  string         `json:"next,omitzero" doc:"To get the next page, send this value as the query parameter 'after'. Present only if there are more pages."`
}

// CalendarSale summarises a sale for the public calendar.
//
//nolint:lll // a struct tag cannot be split over several lines
type CalendarSale struct {
	Slug         string            `json:"slug"`
	Title        string            `json:"title"`
	ImageURL     string            `json:"image_url,omitzero"`
	State        sale.State        `json:"state" enum:"scheduled,open,paused"`
	StartsAt     string            `json:"starts_at" format:"date-time"`
	EndsAt       string            `json:"ends_at" format:"date-time"`
	DrawAt       string            `json:"draw_at,omitzero" format:"date-time"`
	Currency     string            `json:"currency"`
	Decimals     int               `json:"currency_decimals"`
	LowestPrice  int64             `json:"lowest_price_minor" doc:"The price of the cheapest item that is in stock. If no item is in stock, it is the price of the cheapest item with the sale's availability."`
	Availability sale.Availability `json:"availability" enum:"in_stock,held,sold_out" doc:"The best availability of any of the sale's items."`
}
