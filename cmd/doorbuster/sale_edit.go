package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"doorbuster/cmd/doorbuster/client"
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

	LimitPerBuyer *int64 `help:"The most units that one buyer may have in the whole sale. With --sku, the limit is for that item only. 0 means no limit"`

	SKU   string  `group:"Settings of one item" help:"Edit the item with this SKU instead of the sale. You can change the item's name, price and limit per buyer"`
	Name  *string `group:"Settings of one item" help:"The item's name. This flag needs --sku"`
	Price *string `group:"Settings of one item" help:"The item's unit price as a decimal number in the sale's currency, such as 129.00. This flag needs --sku"`
}

func (c *editCommand) Run(ctx context.Context) error {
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
	}
	changesSale := change != wire.SaleChange{}
	changesItem := c.Name != nil || c.Price != nil
	switch {
	case !changesSale && !changesItem && c.LimitPerBuyer == nil:
		return badInput{errors.New("pass at least one setting to change; --help lists the flags")}
	case c.SKU == "" && changesItem:
		return badInput{errors.New("--name and --price need --sku")}
	case c.SKU != "" && changesSale:
		return badInput{errors.New("with --sku, you can change only --name, --price or --limit-per-buyer")}
	case c.SKU != "":
		return c.editItem(ctx)
	}
	change.LimitPerBuyer = c.LimitPerBuyer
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

func (c *editCommand) editItem(ctx context.Context) error {
	admin := c.Remote.client()
	s, err := admin.Sale(ctx, c.Sale)
	if err != nil {
		return err
	}
	change := wire.ItemChange{Name: c.Name, LimitPerBuyer: c.LimitPerBuyer}
	if c.Price != nil {
		price, err := parseAmount("--price", *c.Price, s.Currency)
		if err != nil {
			return badInput{err}
		}
		change.Price = &price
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
