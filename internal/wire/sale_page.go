package wire

import "doorbuster/sale"

// Page is the sale page: the public description of a sale and its items.
//
//nolint:lll // a struct tag cannot be split over several lines
type Page struct {
	Slug          string     `json:"slug"`
	Title         string     `json:"title"`
	Description   string     `json:"description,omitzero" doc:"Plain text, which may contain line breaks."`
	ImageURL      string     `json:"image_url,omitzero"`
	Currency      string     `json:"currency"`
	Decimals      int        `json:"currency_decimals" doc:"The number of decimal places of the currency. For example, with 2 decimal places, an amount of 12900 means 129.00."`
	State         sale.State `json:"state" enum:"scheduled,open,paused,ended,closed"`
	StartsAt      string     `json:"starts_at" format:"date-time"`
	EndsAt        string     `json:"ends_at" format:"date-time"`
	LimitPerBuyer int64      `json:"limit_per_buyer"`
	PaymentWindow int64      `json:"payment_window_seconds"`
	MaxLines      int64      `json:"max_lines"`
	BuyerMetadata bool       `json:"buyer_metadata"`
	WaitingList   bool       `json:"waiting_list"`
	DrawAt        string     `json:"draw_at,omitzero" format:"date-time"`
	Commitment    string     `json:"draw_commitment,omitzero" doc:"The SHA-256 hash of the draw's secret. A buyer who notes this hash can later check that the secret was not changed."`
	EarlyStartsAt string     `json:"early_starts_at,omitzero" format:"date-time"`
	EarlyScope    string     `json:"early_scope,omitzero" doc:"The scope that a buyer token must have for the buyer to get early access."`
	Shop          *Shop      `json:"shop,omitzero" doc:"Present only if the sale is sold in Doorbuster's own shop."`
	Items         []PageItem `json:"items"`
}

// PageItem is an item on the public sale page.
//
//nolint:lll // a struct tag cannot be split over several lines
type PageItem struct {
	SKU           string            `json:"sku"`
	Name          string            `json:"name"`
	Price         int64             `json:"price_minor"`
	RegularPrice  int64             `json:"regular_price_minor,omitzero" doc:"The item's price outside the sale."`
	ImageURL      string            `json:"image_url,omitzero"`
	LimitPerBuyer int64             `json:"limit_per_buyer"`
	Paused        bool              `json:"paused"`
	Availability  sale.Availability `json:"availability" enum:"in_stock,held,sold_out" doc:"'in_stock' means that units are free. 'held' means that no units are free now, but units in unpaid orders may go back on sale. 'sold_out' means that no units are left."`
	Waiting       int64             `json:"waiting" doc:"The number of orders on the waiting list that want this item."`
	Available     *int64            `json:"available,omitzero" doc:"The number of free units. Present only if the sale has show_stock turned on."`
}

// Clock contains the current time.
type Clock struct {
	Now string `json:"now" format:"date-time" doc:"The current time, to the millisecond."`
}
