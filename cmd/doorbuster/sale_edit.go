package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/client"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
)

// editCommand sends only the settings that the user has passed as flags. So if another operator has just changed a
// different setting, that change is not overwritten.
//
//nolint:lll // A struct tag cannot be split across lines.
type editCommand struct {
	OneSale
	Title         *string        `group:"Settings of the sale" help:"The sale's title"`
	StartsAt      *string        `group:"Settings of the sale" placeholder:"TIME" help:"The time at which the sale starts, with a UTC offset, such as 2027-03-01T10:00:00+01:00"`
	EndsAt        *string        `group:"Settings of the sale" placeholder:"TIME" help:"The time at which the sale ends, with a UTC offset, such as 2027-03-01T18:00:00+01:00"`
	DrawAt        *string        `group:"Settings of the sale" placeholder:"TIME" help:"The time of the draw (the raffle), with a UTC offset, such as 2027-03-01T12:00:00+01:00. An empty value removes the draw"`
	EarlyStartsAt *string        `group:"Settings of the sale" placeholder:"TIME" help:"The time at which early access starts, such as 2027-03-01T09:00:00+01:00. Early access lets selected buyers order before the sale starts. An empty value turns early access off"`
	EarlyScope    *string        `group:"Settings of the sale" placeholder:"SCOPE" help:"The scope that a buyer's token must have for the buyer to get early access"`
	PaymentWindow *time.Duration `group:"Settings of the sale" help:"How long a buyer has to pay for an order, such as 10m"`
	PaymentGrace  *time.Duration `group:"Settings of the sale" help:"The extra time between the end of the payment window and the expiry of an unpaid order, such as 30s"`
	MaxLines      *int64         `group:"Settings of the sale" help:"How many different items one order may contain"`
	WaitingList   *bool          `group:"Settings of the sale" negatable:"" help:"Whether a new order joins a waiting list if there is not enough stock for the order"`
	ShowStock     *bool          `group:"Settings of the sale" negatable:"" help:"Whether the public sale page shows how many units are available"`
	Hidden        *bool          `group:"Settings of the sale" negatable:"" help:"Whether the sale is hidden from buyers until it starts"`
	BuyerMetadata *bool          `group:"Settings of the sale" negatable:"" help:"Whether buyers may use their own tokens to add metadata to an order. A delivery address is an example of metadata"`

	Description *string `group:"Settings of the sale" help:"The sale's public description, as plain text"`
	Listed      *bool   `group:"Settings of the sale" negatable:"" help:"Whether the sale appears in the public calendar"`
	Limits      *string `group:"Settings of the sale" placeholder:"JSON" help:"The complete new list of limits by identity or across sales, such as '[{\"by\": \"phone\", \"units\": 1}]'"`
	Shop        *string `group:"Settings of the sale" placeholder:"JSON" help:"The complete new settings for Doorbuster's own shop, such as '{\"ship_to\": [\"DE\"], \"shipping_minor\": 495}'. The value null takes the sale out of the shop"`

	LimitPerBuyer *int64  `help:"The most units that one buyer may have in the whole sale. With --sku, the limit is for that item only. 0 means no limit"`
	ImageURL      *string `placeholder:"URL" help:"The address of a public picture of the sale. With --sku, the picture is for that item. An empty value removes the picture"`
	Metadata      *string `placeholder:"JSON" help:"The complete new metadata of the sale, such as '{\"seller\": \"acme\"}'. With --sku, the metadata is for that item"`

	SKU          string  `group:"Settings of one item" help:"Edit the item with this SKU instead of the sale"`
	Name         *string `group:"Settings of one item" help:"The item's name. This flag needs --sku"`
	Price        *string `group:"Settings of one item" help:"The item's unit price as a decimal number in the sale's currency, such as 129.00. This flag needs --sku"`
	RegularPrice *string `group:"Settings of one item" help:"The item's price outside the sale, such as 159.00. The value 0 removes it. This flag needs --sku"`
}

func (c *editCommand) Run(ctx context.Context) error {
	limits, limitsErr := jsonFlag[[]wire.Limit]("--limits", c.Limits, `[{"by": "phone", "units": 1}]`)
	metadata, metadataErr := jsonFlag[wire.Texts]("--metadata", c.Metadata, `{"seller": "acme"}`)
	shop, shopErr := jsonFlag[*wire.Shop]("--shop", c.Shop, `{"ship_to": ["DE"], "shipping_minor": 495}`)
	if err := cmp.Or(limitsErr, metadataErr, shopErr); err != nil {
		return err
	}
	change := wire.SaleChange{
		Title:         c.Title,
		StartsAt:      c.StartsAt,
		EndsAt:        c.EndsAt,
		DrawAt:        wire.Removable{Text: c.DrawAt},
		EarlyStartsAt: wire.Removable{Text: c.EarlyStartsAt},
		EarlyScope:    wire.Removable{Text: c.EarlyScope},
		PaymentWindow: wholeSeconds(c.PaymentWindow),
		PaymentGrace:  wholeSeconds(c.PaymentGrace),
		MaxLines:      c.MaxLines,
		WaitingList:   c.WaitingList,
		ShowStock:     c.ShowStock,
		Hidden:        c.Hidden,
		BuyerMetadata: c.BuyerMetadata,
		Description:   wire.Removable{Text: c.Description},
		Listed:        c.Listed,
		Limits:        limits,
		Shop:          wire.ShopChange{Given: shop != nil, Shop: wire.Or(shop, nil)},
	}
	changesSale := change != wire.SaleChange{}
	changesItem := c.Name != nil || c.Price != nil || c.RegularPrice != nil
	changesEither := c.LimitPerBuyer != nil || c.ImageURL != nil || metadata != nil
	switch {
	case !changesSale && !changesItem && !changesEither:
		return badInput{errors.New("pass at least one setting to change; --help lists the flags")}
	case c.SKU == "" && changesItem:
		return badInput{errors.New("--name, --price and --regular-price need --sku")}
	case c.SKU != "" && changesSale:
		return badInput{errors.New("with --sku, you can change only " +
			"--name, --price, --regular-price, --limit-per-buyer, --image-url or --metadata")}
	case c.SKU != "":
		return c.editItem(ctx, metadata)
	}
	change.LimitPerBuyer = c.LimitPerBuyer
	change.ImageURL.Text = c.ImageURL
	change.Metadata = metadata
	if _, err := change.Configure(); err != nil {
		return badInput{err}
	}
	s, err := c.Remote.client().ChangeSale(ctx, c.Sale, change)
	return show(c.Remote, s, err, printSale)
}

// wholeSeconds converts a duration to seconds. The result is rounded up, so that a short duration does not become 0.
// The value 0 would turn off the payment window or the grace period.
func wholeSeconds(d *time.Duration) *int64 {
	if d == nil {
		return nil
	}
	return new(int64((*d + time.Second - 1) / time.Second))
}

func (c *editCommand) editItem(ctx context.Context, metadata *wire.Texts) error {
	admin := c.Remote.client()
	s, err := admin.Sale(ctx, c.Sale)
	if err != nil {
		return err
	}
	change := wire.ItemChange{Name: c.Name, LimitPerBuyer: c.LimitPerBuyer, Metadata: metadata}
	change.ImageURL.Text = c.ImageURL
	if change.Price, err = amountFlag("--price", c.Price, s.Currency); err != nil {
		return err
	}
	if change.RegularPrice, err = amountFlag("--regular-price", c.RegularPrice, s.Currency); err != nil {
		return err
	}
	request := client.Request{Method: http.MethodPatch, Path: client.Path("sales", c.Sale, "items", c.SKU)}
	item, err := client.Send[wire.ChangedItem](ctx, admin, request, change)
	return show(c.Remote, item, err, func(item wire.ChangedItem) {
		price := money.Format(item.Price, s.Currency)
		fmt.Printf("%s (%s) costs %s.\n", printable(item.Name), printable(item.SKU), price)
		if item.AtOldPrice > 0 {
			fmt.Printf("Unpaid orders that keep the old price: %d.\n", item.AtOldPrice)
		}
		if c.Price != nil && item.Waiting > 0 {
			fmt.Println("A waiting order gets the new price if that price is lower than the order's own price.")
		}
	})
}

// jsonFlag decodes an optional flag whose value is JSON. The result is nil if the flag is absent.
func jsonFlag[T any](flag string, text *string, example string) (*T, error) {
	if text == nil {
		return nil, nil
	}
	value := new(T)
	if json.Unmarshal([]byte(*text), value, json.RejectUnknownMembers(true)) != nil {
		return nil, badInput{fmt.Errorf("%s must be JSON, such as '%s'", flag, example)}
	}
	return value, nil
}

// amountFlag parses an optional flag whose value is an amount of money. The result is nil if the flag is absent.
func amountFlag(flag string, text *string, currency string) (*int64, error) {
	if text == nil {
		return nil, nil
	}
	amount, err := parseAmount(flag, *text, currency)
	if err != nil {
		return nil, badInput{err}
	}
	return &amount, nil
}
