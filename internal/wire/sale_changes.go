package wire

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/sale"
)

// SaleEdit is the body of a request to change a sale's settings.
//
//nolint:lll // a struct tag cannot be split over several lines
type SaleEdit struct {
	SaleChange
	Expect *SaleChange `json:"expect,omitzero" doc:"The values that you last read. If one of these settings has another value now, nothing is changed, and the error is 'changed_since'."`
}

// Configure converts the request to the command that changes the sale's settings.
func (e SaleEdit) Configure() (sale.Configure, error) {
	configure, err := e.SaleChange.Configure()
	if err != nil || e.Expect == nil {
		return configure, err
	}
	expected, err := e.Expect.Configure()
	configure.Expect = &expected
	return configure, inExpect(err)
}

// inExpect changes the error for a field, so that the message names the field inside the object "expect".
func inExpect(err error) error {
	if err == nil {
		return nil
	}
	return sale.Errorf(sale.InvalidRequest, "expect.%v", err)
}

// SaleChange contains some of a sale's settings. Omitted settings do not change.
//
//nolint:lll // a struct tag cannot be split over several lines
type SaleChange struct {
	Title         *string `json:"title,omitzero"`
	StartsAt      *string `json:"starts_at,omitzero"`
	EndsAt        *string `json:"ends_at,omitzero" doc:"The time at which the sale stops accepting orders. To end the sale now, send the current time or an earlier time."`
	LimitPerBuyer *int64  `json:"limit_per_buyer,omitzero"`
	PaymentWindow *int64  `json:"payment_window_seconds,omitzero"`
	PaymentGrace  *int64  `json:"payment_grace_seconds,omitzero"`
	MaxLines      *int64  `json:"max_lines,omitzero"`
	BuyerMetadata *bool   `json:"buyer_metadata,omitzero"`
	ShowStock     *bool   `json:"show_stock,omitzero"`
	Hidden        *bool   `json:"hidden,omitzero"`
	Paused        *bool   `json:"paused,omitzero"`

	WaitingList   *bool     `json:"waiting_list,omitzero" doc:"Whether the sale has a waiting list. If it does, an order joins the list when too few units are free. You can turn this off only while no orders are waiting."`
	DrawAt        Removable `json:"draw_at,omitzero" doc:"The time of the draw. You can change this setting only before the draw time that is currently set. If you send a time in the past, the draw happens immediately."`
	EarlyStartsAt Removable `json:"early_starts_at,omitzero"`
	EarlyScope    Removable `json:"early_scope,omitzero"`

	Description Removable  `json:"description,omitzero"`
	ImageURL    Removable  `json:"image_url,omitzero"`
	Listed      *bool      `json:"listed,omitzero"`
	Metadata    *Texts     `json:"metadata,omitzero" doc:"The new metadata, which replaces all of the old metadata. Send {} to remove all metadata."`
	Limits      *[]Limit   `json:"limits,omitzero" doc:"The complete new list of limits. After the sale has had an order, only the units of the limits can change."`
	Shop        ShopChange `json:"shop,omitzero" doc:"The complete new settings for Doorbuster's own shop. Send null to take the sale out of the shop. You can add or remove this setting only if the sale has never had an order."`
}

// Removable is an optional text field that a request can clear by sending null or "". Text is nil if the request omits
// the field, and points to "" if the request clears the field.
type Removable struct{ Text *string }

func (r Removable) MarshalJSON() ([]byte, error) { return json.Marshal(r.Text) }

// UnmarshalJSON reads a JSON string, and treats null as "".
func (r *Removable) UnmarshalJSON(value []byte) error {
	r.Text = new("")
	return json.Unmarshal(value, r.Text)
}

func (r Removable) time(field string) (*time.Time, error) {
	return optional(r.Text, func(text string) (time.Time, error) { return timeOrNone(field, text) })
}

func timeOrNone(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	return sale.ParseTime(field, text)
}

// Configure converts the request to the command that changes the sale's settings.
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
	metadata, metadataErr := optional(c.Metadata, Texts.Metadata)
	limits, limitsErr := optional(c.Limits, SaleLimits)
	shop, shopErr := c.Shop.setting()
	if err := cmp.Or(metadataErr, limitsErr, shopErr); err != nil {
		return sale.Configure{}, err
	}
	return sale.Configure{
		Description:   c.Description.Text,
		ImageURL:      c.ImageURL.Text,
		Listed:        c.Listed,
		Metadata:      metadata,
		Limits:        limits,
		Shop:          shop,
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
	return optional(text, func(text string) (time.Time, error) { return sale.ParseTime(field, text) })
}

// ItemEdit is the body of a request to change an item.
//
//nolint:lll // a struct tag cannot be split over several lines
type ItemEdit struct {
	ItemChange
	Expect *ItemChange `json:"expect,omitzero" doc:"The values that you last read. If one of these fields has another value now, nothing is changed, and the error is 'changed_since'."`
}

// ChangeItem converts the request to a command, or returns a validation error. The caller must set the command's SKU.
func (e ItemEdit) ChangeItem() (sale.ChangeItem, error) {
	change, err := e.ItemChange.ChangeItem()
	if err != nil || e.Expect == nil {
		return change, err
	}
	expected, err := e.Expect.ChangeItem()
	change.Expect = &expected
	return change, inExpect(err)
}

// ItemChange contains some of an item's fields. Omitted fields do not change.
//
//nolint:lll // a struct tag cannot be split over several lines
type ItemChange struct {
	Name          *string  `json:"name,omitzero"`
	Price         *int64   `json:"price_minor,omitzero" doc:"The new unit price, in the currency's minor unit (such as cents). Orders that hold units keep their price. A waiting order gets the new price if the new price is lower."`
	LimitPerBuyer *int64   `json:"limit_per_buyer,omitzero"`
	Paused        *bool    `json:"paused,omitzero"`
	Pools         []string `json:"pools,omitzero" doc:"The names of the pools (shared stocks) that the item belongs to. You can change this list only if the item has never had an order."`

	ImageURL     Removable `json:"image_url,omitzero"`
	RegularPrice *int64    `json:"regular_price_minor,omitzero" doc:"The item's price outside the sale. Send 0 to remove it."`
	Metadata     *Texts    `json:"metadata,omitzero" doc:"The new metadata, which replaces all of the old metadata. Send {} to remove all metadata."`
}

// ChangeItem converts the request to a command, or returns a validation error. The caller must set the command's SKU.
func (c ItemChange) ChangeItem() (sale.ChangeItem, error) {
	metadata, err := optional(c.Metadata, Texts.Metadata)
	change := sale.ChangeItem{
		Name:          c.Name,
		Price:         c.Price,
		LimitPerBuyer: c.LimitPerBuyer,
		Paused:        c.Paused,
		ImageURL:      c.ImageURL.Text,
		RegularPrice:  c.RegularPrice,
		Metadata:      metadata,
	}
	if err != nil || c.Pools == nil {
		return change, err
	}
	pools, err := sale.NewPoolNames(c.Pools)
	change.Pools = &pools
	return change, err
}

// StockChange is the body of a request to add or remove units of an item or a pool.
//
//nolint:lll // a struct tag cannot be split over several lines
type StockChange struct {
	Delta int64  `json:"delta" example:"50" doc:"The number of units to add to the stock. A negative number removes units."`
	Note  string `json:"note,omitzero" doc:"An optional note, which appears in the sale's change log."`
}

// NewStock is the body of a request to set the stock of an item or a pool.
//
//nolint:lll // a struct tag cannot be split over several lines
type NewStock struct {
	Stock int64  `json:"stock" example:"500" doc:"The new total number of units, including the units that orders already hold."`
	Note  string `json:"note,omitzero" doc:"An optional note, which appears in the sale's change log."`
}

// Audit is the result of checking that a sale's data is consistent.
type Audit struct {
	OK       bool     `json:"ok"`
	Problems []string `json:"problems" nullable:"false"`
}
