package wire

import (
	"cmp"
	"time"

	"doorbuster/sale"
)

// SaleChange names the settings that are to change.
type SaleChange struct {
	Title         *string `json:"title,omitzero" required:"false"`
	StartsAt      *string `json:"starts_at,omitzero" required:"false"`
	EndsAt        *string `json:"ends_at,omitzero" required:"false" doc:"Now or earlier ends the sale"`
	LimitPerBuyer *int64  `json:"limit_per_buyer,omitzero" required:"false"`
	PaymentWindow *int64  `json:"payment_window_seconds,omitzero" required:"false"`
	PaymentGrace  *int64  `json:"payment_grace_seconds,omitzero" required:"false"`
	ShowStock     *bool   `json:"show_stock,omitzero" required:"false"`
	Hidden        *bool   `json:"hidden,omitzero" required:"false"`
	Paused        *bool   `json:"paused,omitzero" required:"false"`
}

// Configure returns the command that makes the change.
func (c SaleChange) Configure() (sale.Configure, error) {
	startsAt, badStart := optionalTime("starts_at", c.StartsAt)
	endsAt, badEnd := optionalTime("ends_at", c.EndsAt)
	return sale.Configure{
		Title: c.Title, StartsAt: startsAt, EndsAt: endsAt, LimitPerBuyer: c.LimitPerBuyer,
		PaymentWindow: c.PaymentWindow, PaymentGrace: c.PaymentGrace, ShowStock: c.ShowStock, Hidden: c.Hidden, Paused: c.Paused,
	}, cmp.Or(badStart, badEnd)
}

func optionalTime(field string, text *string) (*time.Time, error) {
	if text == nil {
		return nil, nil
	}
	t, err := sale.ParseTime(field, *text)
	return &t, err
}

// ItemChange names the terms of an item that are to change.
type ItemChange struct {
	Name          *string `json:"name,omitzero" required:"false"`
	Price         *int64  `json:"price_minor,omitzero" required:"false" doc:"For orders from now on"`
	LimitPerBuyer *int64  `json:"limit_per_buyer,omitzero" required:"false"`
	Paused        *bool   `json:"paused,omitzero" required:"false"`
}

// StockChange is a difference in an item's stock.
type StockChange struct {
	Delta int64  `json:"delta" example:"50"`
	Note  string `json:"note,omitzero" required:"false" doc:"For the log"`
}

// Audit is what an audit has found.
type Audit struct {
	OK       bool     `json:"ok"`
	Problems []string `json:"problems" nullable:"false"`
}
