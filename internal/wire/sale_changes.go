package wire

import (
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/sale"
)

// SaleChange names the settings that are to change.
type SaleChange struct {
	Title         *string `json:"title,omitzero"`
	StartsAt      *string `json:"starts_at,omitzero"`
	EndsAt        *string `json:"ends_at,omitzero" doc:"Now or earlier ends the sale"`
	LimitPerBuyer *int64  `json:"limit_per_buyer,omitzero"`
	PaymentWindow *int64  `json:"payment_window_seconds,omitzero"`
	PaymentGrace  *int64  `json:"payment_grace_seconds,omitzero"`
	MaxLines      *int64  `json:"max_lines,omitzero"`
	BuyerMetadata *bool   `json:"buyer_metadata,omitzero"`
	ShowStock     *bool   `json:"show_stock,omitzero"`
	Hidden        *bool   `json:"hidden,omitzero"`
	Paused        *bool   `json:"paused,omitzero"`

	WaitingList   *bool     `json:"waiting_list,omitzero" doc:"It can be turned off only while nobody waits"`
	DrawAt        Removable `json:"draw_at,omitzero" doc:"Until it has passed. An earlier time than now means now"`
	EarlyStartsAt Removable `json:"early_starts_at,omitzero"`
	EarlyScope    Removable `json:"early_scope,omitzero"`
}

// Removable is text that null or "" takes away. Its zero value leaves it as it is.
type Removable struct{ Text *string }

// MarshalJSON writes the text.
func (r Removable) MarshalJSON() ([]byte, error) { return json.Marshal(r.Text) }

// UnmarshalJSON reads text or null.
func (r *Removable) UnmarshalJSON(value []byte) error {
	r.Text = new("")
	return json.Unmarshal(value, r.Text)
}

func (r Removable) time(field string) (*time.Time, error) {
	if r.Text == nil {
		return nil, nil
	}
	t, err := timeOrNone(field, *r.Text)
	return &t, err
}

func timeOrNone(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	return sale.ParseTime(field, text)
}

// Configure returns the command that makes the change.
func (c SaleChange) Configure() (sale.Configure, error) {
	startsAt, err := optionalTime("starts_at", c.StartsAt)
	if err != nil {
		return sale.Configure{}, err
	}
	endsAt, err := optionalTime("ends_at", c.EndsAt)
	if err != nil {
		return sale.Configure{}, err
	}
	drawAt, err := c.DrawAt.time("draw_at")
	if err != nil {
		return sale.Configure{}, err
	}
	earlyStartsAt, err := c.EarlyStartsAt.time("early_starts_at")
	if err != nil {
		return sale.Configure{}, err
	}
	return sale.Configure{
		Title:         c.Title,
		StartsAt:      startsAt,
		EndsAt:        endsAt,
		LimitPerBuyer: c.LimitPerBuyer,
		PaymentWindow: c.PaymentWindow,
		PaymentGrace:  c.PaymentGrace,
		MaxLines:      c.MaxLines,
		BuyerMetadata: c.BuyerMetadata,
		WaitingList:   c.WaitingList,
		DrawAt:        drawAt,
		EarlyStartsAt: earlyStartsAt,
		EarlyScope:    c.EarlyScope.Text,
		ShowStock:     c.ShowStock,
		Hidden:        c.Hidden,
		Paused:        c.Paused,
	}, nil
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
	Name          *string  `json:"name,omitzero"`
	Price         *int64   `json:"price_minor,omitzero" doc:"For orders from now on"`
	LimitPerBuyer *int64   `json:"limit_per_buyer,omitzero"`
	Paused        *bool    `json:"paused,omitzero"`
	Pools         []string `json:"pools,omitzero" doc:"Only while the item has never had an order"`
}

// ChangeItem returns the command, for an item that is yet to be named, or the first fault in it.
func (c ItemChange) ChangeItem() (sale.ChangeItem, error) {
	change := sale.ChangeItem{Name: c.Name, Price: c.Price, LimitPerBuyer: c.LimitPerBuyer, Paused: c.Paused}
	if c.Pools == nil {
		return change, nil
	}
	pools, err := sale.NewPoolNames(c.Pools)
	change.Pools = &pools
	return change, err
}

// StockChange is a difference in an item's or a pool's stock.
type StockChange struct {
	Delta int64  `json:"delta" example:"50"`
	Note  string `json:"note,omitzero" doc:"For the log"`
}

// NewStock is the number to which an item's or a pool's stock is set.
type NewStock struct {
	Stock int64  `json:"stock" example:"500" doc:"All units, including those that orders hold"`
	Note  string `json:"note,omitzero" doc:"For the log"`
}

// Audit is what an audit has found.
type Audit struct {
	OK       bool     `json:"ok"`
	Problems []string `json:"problems" nullable:"false"`
}
