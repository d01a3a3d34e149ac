package wire

import "doorbuster/sale"

// Page is a sale as the public sees it.
type Page struct {
	Slug          string     `json:"slug"`
	Title         string     `json:"title"`
	Currency      string     `json:"currency"`
	Decimals      int        `json:"currency_decimals" doc:"How many digits of an amount are the minor unit"`
	State         sale.State `json:"state" enum:"scheduled,open,paused,ended,closed"`
	StartsAt      string     `json:"starts_at" format:"date-time"`
	EndsAt        string     `json:"ends_at" format:"date-time"`
	LimitPerBuyer int64      `json:"limit_per_buyer"`
	PaymentWindow int64      `json:"payment_window_seconds"`
	MaxLines      int64      `json:"max_lines"`
	BuyerMetadata bool       `json:"buyer_metadata"`
	WaitingList   bool       `json:"waiting_list"`
	DrawAt        string     `json:"draw_at,omitzero" format:"date-time"`
	EarlyStartsAt string     `json:"early_starts_at,omitzero" format:"date-time"`
	Items         []PageItem `json:"items"`
}

// PageItem is an item as the public sees it.
type PageItem struct {
	SKU           string            `json:"sku"`
	Name          string            `json:"name"`
	Price         int64             `json:"price_minor"`
	LimitPerBuyer int64             `json:"limit_per_buyer"`
	Paused        bool              `json:"paused"`
	Availability  sale.Availability `json:"availability" enum:"in_stock,held,sold_out"` // described in schema.go
	Waiting       int64             `json:"waiting" doc:"Orders that wait for it"`
	Available     *int64            `json:"available,omitzero" doc:"Only with show_stock"`
}
