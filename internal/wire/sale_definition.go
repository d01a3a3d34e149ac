package wire

import (
	"cmp"

	"doorbuster/internal/money"
	"doorbuster/sale"
)

// NewSale is the definition of a sale: the body of a request to create it.
//
//nolint:lll // a struct tag cannot be split over several lines
type NewSale struct {
	Slug          string `json:"slug" doc:"The sale's name in URLs. It has 1 to 64 characters, which must be a-z, 0-9 or a hyphen." example:"kicks"`
	Title         string `json:"title,omitzero" doc:"The sale's title. The default is the slug."`
	Currency      string `json:"currency" example:"EUR"`
	StartsAt      string `json:"starts_at" doc:"The time at which the sale starts to accept orders, with a UTC offset." example:"2027-03-01T10:00:00+01:00"`
	EndsAt        string `json:"ends_at" doc:"The time at which the sale stops accepting orders, with a UTC offset." example:"2027-03-01T11:00:00+01:00"`
	LimitPerBuyer int64  `json:"limit_per_buyer" doc:"How many units one buyer may have, counted over all items. 0 means no limit."`
	PaymentWindow int64  `json:"payment_window_seconds" doc:"The time allowed for paying for an order, in seconds. If the value is 0, orders are confirmed immediately."`
	PaymentGrace  *int64 `json:"payment_grace_seconds,omitzero" doc:"The grace period. An unpaid order expires this many seconds after its payment deadline (pay_by). The default is 30."`
	MaxLines      *int64 `json:"max_lines,omitzero" doc:"How many different items one order may contain. The default is 1, and the maximum is 20."`
	BuyerMetadata bool   `json:"buyer_metadata,omitzero" doc:"Whether an order request with a buyer token may contain metadata."`
	ShowStock     bool   `json:"show_stock,omitzero" doc:"Whether the public sale page shows how many units are free."`
	Hidden        bool   `json:"hidden,omitzero" doc:"Whether the sale is hidden from buyers until it starts. The shop's backend can always see the sale."`
	Paused        bool   `json:"paused,omitzero"`

	WaitingList   bool   `json:"waiting_list,omitzero" doc:"Whether the sale has a waiting list. If it does, an order joins the list when too few units are free, instead of being refused."`
	DrawAt        string `json:"draw_at,omitzero" doc:"The time of the draw (a raffle). All orders that are placed before this time join the waiting list. The draw then decides at random which buyers get their units first."`
	EarlyStartsAt string `json:"early_starts_at,omitzero" doc:"The time from which buyers with early access may order."`
	EarlyScope    string `json:"early_scope,omitzero" doc:"The scope that a buyer token must have for the buyer to get early access."`

	Description string  `json:"description,omitzero" doc:"A public description of the sale. It is plain text of up to 4 KiB."`
	ImageURL    string  `json:"image_url,omitzero" doc:"The http or https address of a public picture for the sale."`
	Listed      bool    `json:"listed,omitzero" doc:"Whether the sale appears in the public calendar."`
	Metadata    Texts   `json:"metadata,omitzero" doc:"Your own text values, which buyers never see. The limit is 20 values and 1 KiB in total."`
	Limits      []Limit `json:"limits,omitempty" doc:"Up to 5 limits that count units by an identity, such as a phone number, or across a series of sales."`
	Shop        *Shop   `json:"shop,omitzero" doc:"Sells the sale in Doorbuster's own shop. Send {} for something that is not shipped. If the sale has a limit_per_buyer and no limits, the same limit then applies to each mailbox and each card."`

	Rehearsal bool `json:"rehearsal,omitzero" doc:"Marks a temporary sale for a load test. The sale does not appear in the list of sales or in the SQL table 'orders', and sends no webhooks. Doorbuster deletes the sale one minute after the sale ends."`

	Pools []NewPool `json:"pools,omitempty" maxItems:"100" doc:"The sale's pools. A pool is a stock that several items share. For example, adult tickets and child tickets can share the seats of one hall."`
	Items []NewItem `json:"items" maxItems:"5000"`
}

// Create converts the definition to the command that creates the sale, or returns the first validation error.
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
	metadata, metadataErr := n.Metadata.Metadata()
	limits, limitsErr := SaleLimits(n.Limits)
	shop, shopErr := n.Shop.Setting()
	if err := cmp.Or(metadataErr, limitsErr, shopErr); err != nil {
		return sale.Create{}, err
	}
	create := sale.Create{
		Settings: sale.Settings{
			Slug:          n.Slug,
			Title:         cmp.Or(n.Title, n.Slug),
			Description:   n.Description,
			ImageURL:      n.ImageURL,
			Listed:        n.Listed,
			Metadata:      metadata,
			Limits:        limits,
			Shop:          shop,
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
	create.Settings.Limits = cmp.Or(limits, create.Settings.DefaultLimits())
	for i, item := range n.Items {
		if create.Items[i], err = item.Item(); err != nil {
			return sale.Create{}, sale.Errorf(sale.InvalidRequest, "items[%d].%v", i, err)
		}
	}
	if err := create.Check(); err != nil {
		return sale.Create{}, err
	}
	// Only a new sale's currency is checked against ISO 4217. A stored sale must keep working even if its currency is
	// later removed from the standard.
	if _, known := money.Decimals(n.Currency); !known {
		return sale.Create{}, sale.Errorf(sale.InvalidRequest, "currency %s is not an ISO 4217 code", n.Currency)
	}
	return create, nil
}

// DefinitionOf returns the definition for a copy of the sale. The definition has the sale's current settings and stock.
func DefinitionOf(c sale.Catalogue) NewSale {
	s := c.Sale
	if s.Limits == s.DefaultLimits() {
		s.Limits = sale.Limits{} // the default limits of the copy must follow the copy's own limit per buyer
	}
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
		Description:   s.Description,
		ImageURL:      s.ImageURL,
		Listed:        s.Listed,
		Metadata:      TextsOf(s.Metadata.Values()),
		Limits:        LimitsOf(s.Limits),
		Shop:          ShopOf(s.Shop),
		Pools:         Each(c.Pools, func(p sale.StockedPool) NewPool { return NewPool(p.Pool) }),
		Items:         Each(c.Items, newItemOf),
	}
}
