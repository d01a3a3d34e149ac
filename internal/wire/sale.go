package wire

import (
	"cmp"
	"time"

	"doorbuster/internal/money"
	"doorbuster/sale"
)

// NewSale is the definition of a sale.
type NewSale struct {
	Slug          string `json:"slug" doc:"1 to 64 of a-z, 0-9 and -" example:"kicks"`
	Title         string `json:"title,omitzero" doc:"The slug unless given"`
	Currency      string `json:"currency" example:"EUR"`
	StartsAt      string `json:"starts_at" doc:"With an offset" example:"2027-03-01T10:00:00+01:00"`
	EndsAt        string `json:"ends_at" doc:"With an offset" example:"2027-03-01T11:00:00+01:00"`
	LimitPerBuyer int64  `json:"limit_per_buyer" doc:"Units over all items; 0 is no limit"`
	PaymentWindow int64  `json:"payment_window_seconds" doc:"0 confirms an order as it is created"`
	PaymentGrace  *int64 `json:"payment_grace_seconds,omitzero" doc:"30 unless given"`
	MaxLines      *int64 `json:"max_lines,omitzero" doc:"Items in one order: 1 unless given, and at most 20"`
	BuyerMetadata bool   `json:"buyer_metadata,omitzero" doc:"Lets a buyer's token send metadata"`
	ShowStock     bool   `json:"show_stock,omitzero"`
	Hidden        bool   `json:"hidden,omitzero" doc:"Known only to the backend until it starts"`
	Paused        bool   `json:"paused,omitzero"`

	WaitingList   bool   `json:"waiting_list,omitzero" doc:"An order that cannot be served now waits"`
	DrawAt        string `json:"draw_at,omitzero" doc:"Orders until then all wait, and a draw sets their places"`
	EarlyStartsAt string `json:"early_starts_at,omitzero" doc:"From when members may order"`
	EarlyScope    string `json:"early_scope,omitzero" doc:"The scope that a member's token has"`

	Rehearsal bool `json:"rehearsal,omitzero" doc:"A throwaway sale, kept out of the shop's lists, tables and webhooks"`

	Pools []NewPool `json:"pools,omitempty" maxItems:"100" doc:"Stock that several items share"`
	Items []NewItem `json:"items" maxItems:"5000"`
}

// Create returns the command that makes the sale, or the first fault in it.
func (n NewSale) Create() (sale.Create, error) {
	const defaultGrace = 30
	startsAt, err := sale.ParseTime("starts_at", n.StartsAt)
	if err != nil {
		return sale.Create{}, err
	}
	endsAt, err := sale.ParseTime("ends_at", n.EndsAt)
	if err != nil {
		return sale.Create{}, err
	}
	drawAt, err := timeOrNone("draw_at", n.DrawAt)
	if err != nil {
		return sale.Create{}, err
	}
	earlyStartsAt, err := timeOrNone("early_starts_at", n.EarlyStartsAt)
	if err != nil {
		return sale.Create{}, err
	}
	create := sale.Create{
		Settings: sale.Settings{
			Slug:          n.Slug,
			Title:         cmp.Or(n.Title, n.Slug),
			Currency:      n.Currency,
			StartsAt:      startsAt,
			EndsAt:        endsAt,
			LimitPerBuyer: n.LimitPerBuyer,
			PaymentWindow: n.PaymentWindow,
			PaymentGrace:  Or(n.PaymentGrace, defaultGrace),
			MaxLines:      Or(n.MaxLines, 1),
			BuyerMetadata: n.BuyerMetadata,
			WaitingList:   n.WaitingList || !drawAt.IsZero(),
			DrawAt:        drawAt,
			EarlyStartsAt: earlyStartsAt,
			EarlyScope:    n.EarlyScope,
			ShowStock:     n.ShowStock,
			Hidden:        n.Hidden,
			Paused:        n.Paused,
			Rehearsal:     n.Rehearsal,
		},
		Pools: Each(n.Pools, func(p NewPool) sale.Pool { return sale.Pool(p) }),
		Items: make([]sale.Item, len(n.Items)),
	}
	for i, item := range n.Items {
		if create.Items[i], err = item.Item(); err != nil {
			return sale.Create{}, sale.Errorf(sale.InvalidRequest, "items[%d].%v", i, err)
		}
	}
	if err := create.Check(); err != nil {
		return sale.Create{}, err
	}
	// Only a new sale is asked this, so that a stored one opens whatever becomes of its currency.
	if _, known := money.Decimals(n.Currency); !known {
		return sale.Create{}, sale.Errorf(sale.InvalidRequest, "currency %s is not one of ISO 4217", n.Currency)
	}
	return create, nil
}

// DefinitionOf returns what would create a sale with the settings and stock that this one has now.
func DefinitionOf(c sale.Catalogue) NewSale {
	s := c.Sale
	return NewSale{
		Slug:          s.Slug,
		Title:         s.Title,
		Currency:      s.Currency,
		StartsAt:      Time(s.StartsAt),
		EndsAt:        Time(s.EndsAt),
		LimitPerBuyer: s.LimitPerBuyer,
		PaymentWindow: s.PaymentWindow,
		PaymentGrace:  &s.PaymentGrace,
		MaxLines:      &s.MaxLines,
		BuyerMetadata: s.BuyerMetadata,
		ShowStock:     s.ShowStock,
		Hidden:        s.Hidden,
		Paused:        s.Paused,
		WaitingList:   s.WaitingList,
		DrawAt:        Time(s.DrawAt),
		EarlyStartsAt: Time(s.EarlyStartsAt),
		EarlyScope:    s.EarlyScope,
		Rehearsal:     s.Rehearsal,
		Pools:         Each(c.Pools, func(p sale.StockedPool) NewPool { return NewPool(p.Pool) }),
		Items:         Each(c.Items, newItemOf),
	}
}

// Settings is a sale's settings and state.
type Settings struct {
	Slug          string     `json:"slug"`
	Title         string     `json:"title"`
	Currency      string     `json:"currency"`
	State         sale.State `json:"state" enum:"scheduled,open,paused,ended,closed"`
	StartsAt      string     `json:"starts_at" format:"date-time"`
	EndsAt        string     `json:"ends_at" format:"date-time"`
	LimitPerBuyer int64      `json:"limit_per_buyer"`
	PaymentWindow int64      `json:"payment_window_seconds"`
	PaymentGrace  int64      `json:"payment_grace_seconds"`
	MaxLines      int64      `json:"max_lines"`
	BuyerMetadata bool       `json:"buyer_metadata"`
	ShowStock     bool       `json:"show_stock"`
	Hidden        bool       `json:"hidden"`
	Paused        bool       `json:"paused"`
	Rehearsal     bool       `json:"rehearsal,omitzero"`
	WaitingList   bool       `json:"waiting_list"`
	DrawAt        string     `json:"draw_at,omitzero" format:"date-time"`
	EarlyStartsAt string     `json:"early_starts_at,omitzero" format:"date-time"`
	EarlyScope    string     `json:"early_scope,omitzero"`
}

// SettingsOf returns the sale's settings, and its state at that time.
func SettingsOf(s sale.Sale, now time.Time) Settings {
	return Settings{
		Slug:          s.Slug,
		Title:         s.Title,
		Currency:      s.Currency,
		State:         s.State(now),
		StartsAt:      Time(s.StartsAt),
		EndsAt:        Time(s.EndsAt),
		LimitPerBuyer: s.LimitPerBuyer,
		PaymentWindow: s.PaymentWindow,
		PaymentGrace:  s.PaymentGrace,
		MaxLines:      s.MaxLines,
		BuyerMetadata: s.BuyerMetadata,
		ShowStock:     s.ShowStock,
		Hidden:        s.Hidden,
		Paused:        s.Paused,
		Rehearsal:     s.Rehearsal,
		WaitingList:   s.WaitingList,
		DrawAt:        Time(s.DrawAt),
		EarlyStartsAt: Time(s.EarlyStartsAt),
		EarlyScope:    s.EarlyScope,
	}
}

// SaleList is the backend's list of sales.
type SaleList struct {
	Sales []Settings `json:"sales"`
}

// Sale is a sale as an operator sees it.
type Sale struct {
	Settings
	Gate     string     `json:"gate,omitzero" enum:"ready,rebuilding,unreachable,closed"` // described in schema.go
	Queued   int64      `json:"queued" doc:"Orders that are waiting to be recorded"`
	Waited   float64    `json:"oldest_queued_seconds"`
	Decimals int        `json:"currency_decimals" doc:"How many digits of an amount are the minor unit"`
	Totals   Totals     `json:"totals"`
	Draw     *DrawState `json:"draw,omitzero"`
	Items    []Item     `json:"items,omitempty"`
	Pools    []Pool     `json:"pools,omitempty"`
}

// Sales is the operator's list of sales.
type Sales struct {
	Sales []Sale `json:"sales"`
}

// Totals counts a sale's orders by status, and sums its money.
type Totals struct {
	Waiting   int64 `json:"waiting"`
	Unpaid    int64 `json:"unpaid"`
	Confirmed int64 `json:"confirmed"`
	Expired   int64 `json:"expired"`
	Cancelled int64 `json:"cancelled"`
	Failed    int64 `json:"failed"`

	ConfirmedMinor sale.Sum `json:"confirmed_minor" doc:"The totals of confirmed orders"`
	TakingsMinor   sale.Sum `json:"takings_minor" doc:"Applied payments, less what was refunded of them"`
	PartialMinor   sale.Sum `json:"partial_minor" doc:"Part payments of orders that are still short"`
	RefundDueMinor sale.Sum `json:"refund_due_minor"`
	RefundedMinor  sale.Sum `json:"refunded_minor"`
	DiscountMinor  sale.Sum `json:"discount_minor" doc:"The discounts of applied payments"`
}

// Created returns how many orders have had units, or have been cancelled while they waited.
func (t Totals) Created() int64 { return sale.Totals(t).Created() }

// Orders returns how many orders have been recorded, failed ones too.
func (t Totals) Orders() int64 { return sale.Totals(t).Orders() }
