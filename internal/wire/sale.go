package wire

import (
	"time"

	"doorbuster/sale"
)

// Settings contains a sale's settings and its state.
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

	Description string        `json:"description,omitzero"`
	ImageURL    string        `json:"image_url,omitzero"`
	Listed      bool          `json:"listed"`
	Metadata    sale.Metadata `json:"metadata,omitzero"`
	Limits      []Limit       `json:"limits,omitempty"`
	Shop        *Shop         `json:"shop,omitzero"`
}

// SettingsOf returns the sale's settings, and the state that the sale has at the given time.
func SettingsOf(s sale.Sale, now time.Time) Settings {
	return Settings{
		Slug:          s.Slug,
		Title:         s.Title,
		Currency:      s.Currency,
		Description:   s.Description,
		ImageURL:      s.ImageURL,
		Listed:        s.Listed,
		Metadata:      s.Metadata,
		Limits:        LimitsOf(s.Limits),
		Shop:          ShopOf(s.Shop),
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

// SaleList is the list of sales that the door returns to the shop's backend.
//
//nolint:lll // a struct tag cannot be split over several lines
type SaleList struct {
	Sales []Settings `json:"sales"`
	Next  string     `json:"next,omitzero" doc:"To get the next page, send this value as the query parameter 'after'. Present only if there are more pages."`
}

// Sale is a sale as the admin API returns it.
//
//nolint:lll // a struct tag cannot be split over several lines
type Sale struct {
	Settings
	Gate                string     `json:"gate,omitzero" enum:"ready,rebuilding,unreachable,closed" doc:"The status of the gate (the sale's data in Redis). While the status is 'rebuilding' or 'unreachable', buyers get HTTP status 503. With these two statuses, the 'available' fields are calculated from MySQL only. They can be too high, because some accepted orders may not be in MySQL yet."`
	Queued              int64      `json:"queued" doc:"The number of orders that have been accepted and are not recorded in MySQL yet."`
	OldestQueuedSeconds float64    `json:"oldest_queued_seconds"`
	Decimals            int        `json:"currency_decimals" doc:"The number of decimal places of the currency. For example, with 2 decimal places, an amount of 12900 means 129.00."`
	ShopPage            string     `json:"shop_page,omitzero" doc:"The address of the sale's page in the shop. Present only if the sale has the setting 'shop', and DOORBUSTER_SHOP_URL is set. A list of sales does not have this field."`
	Totals              Totals     `json:"totals"`
	Draw                *DrawState `json:"draw,omitzero"`
	Webhook             *Webhook   `json:"webhook,omitzero" doc:"How far the webhook is behind in this sale. A brief list of sales does not have this field."`
	Items               []Item     `json:"items,omitempty"`
	Pools               []Pool     `json:"pools,omitempty"`
}

// Sales is the list of sales that the admin API returns.
//
//nolint:lll // a struct tag cannot be split over several lines
type Sales struct {
	Sales []Sale `json:"sales"`
	Next  string `json:"next,omitzero" doc:"To get the next page, send this value as the query parameter 'after'. Present only if there are more pages."`
}

// Totals contains a sale's order counts by status, and the sale's money totals.
//
//nolint:lll // a struct tag cannot be split over several lines
type Totals struct {
	Waiting   int64 `json:"waiting"`
	Unpaid    int64 `json:"unpaid"`
	Confirmed int64 `json:"confirmed"`
	Expired   int64 `json:"expired"`
	Cancelled int64 `json:"cancelled"`
	Failed    int64 `json:"failed"`

	ConfirmedMinor sale.Sum `json:"confirmed_minor" doc:"The sum of total_minor over all confirmed orders."`
	TakingsMinor   sale.Sum `json:"takings_minor" doc:"The money that you keep. This is the money from applied payments and from cancellation fees, minus the amounts that you have refunded or must still refund."`
	PartialMinor   sale.Sum `json:"partial_minor" doc:"The sum of all payments with the status 'partial', minus the amounts that were refunded from those payments. These payments belong to orders that are not fully paid."`
	RefundDueMinor sale.Sum `json:"refund_due_minor" doc:"The money that you must still refund. This is the sum of due_minor over all payments."`
	RefundedMinor  sale.Sum `json:"refunded_minor"`
	DiscountMinor  sale.Sum `json:"discount_minor" doc:"The sum of the discounts of the payments that have paid for confirmed orders."`
}

// Created returns the number of unpaid, confirmed, expired and cancelled orders.
func (t Totals) Created() int64 { return sale.Totals(t).Created() }

// Orders returns the number of all recorded orders, including waiting and failed orders.
func (t Totals) Orders() int64 { return sale.Totals(t).Orders() }
