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
	"doorbuster/sale"
)

// editCommand sends only what is given, so that it undoes nobody else's change.
type editCommand struct {
	OneSale
	Title         *string        `group:"The sale" help:"Its title"`
	StartsAt      *string        `group:"The sale" placeholder:"TIME" help:"Such as 2027-03-01T10:00:00+01:00"`
	EndsAt        *string        `group:"The sale" placeholder:"TIME" help:"Likewise"`
	DrawAt        *string        `group:"The sale" placeholder:"TIME" help:"Likewise; empty removes it"`
	EarlyStartsAt *string        `group:"The sale" placeholder:"TIME" help:"Likewise; empty removes it"`
	EarlyScope    *string        `group:"The sale" placeholder:"SCOPE" help:"The scope that a member's token must have"`
	PaymentWindow *time.Duration `group:"The sale" help:"The time to pay, such as 10m"`
	PaymentGrace  *time.Duration `group:"The sale" help:"How long after that an order expires"`
	MaxLines      *int64         `group:"The sale" help:"How many different items one order may have"`
	WaitingList   *bool          `group:"The sale" negatable:"" help:"Whether orders wait for units"`
	ShowStock     *bool          `group:"The sale" negatable:"" help:"Whether its page shows numbers"`
	Hidden        *bool          `group:"The sale" negatable:"" help:"Whether it is hidden until its start"`
	BuyerMetadata *bool          `group:"The sale" negatable:"" help:"Whether buyers may send metadata"`

	LimitPerBuyer *int64 `help:"Of the sale, or with --sku of that item; 0 is no limit"`

	SKU   string  `group:"One item" help:"Change this item instead"`
	Name  *string `group:"One item" help:"Its name"`
	Price *string `group:"One item" help:"As people write it, such as 129.00"`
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
		return badInput{errors.New("say what is to change; --help lists the flags")}
	case c.SKU == "" && changesItem:
		return badInput{errors.New("--name and --price need --sku")}
	case c.SKU != "" && changesSale:
		return badInput{errors.New("with --sku, give only --name, --price or --limit-per-buyer")}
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

// wholeSeconds rounds up, since 0 would mean no time at all.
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
		price, err := money.Reader{}.Price(*c.Price, s.Currency)
		if err != nil {
			return badInput{fmt.Errorf("--price %q %w", *c.Price, err)}
		}
		change.Price = &price
	}
	request := client.Request{Method: http.MethodPatch, Path: client.Path("sales", c.Sale, "items", c.SKU)}
	item, err := client.Send[wire.Item](ctx, admin, request, change)
	return show(c.Remote, item, err, func(item wire.Item) {
		price := money.Format(item.Price, s.Currency)
		fmt.Printf("%s (%s) costs %s.\n", printable(item.Name), printable(item.SKU), price)
	})
}

type copyCommand struct {
	OneSale
	New      string  `arg:"" help:"The new sale's slug"`
	StartsAt string  `required:"" placeholder:"TIME" help:"Such as 2027-03-01T10:00:00+01:00; other times move along"`
	EndsAt   *string `placeholder:"TIME" help:"Another end, as for a sale that was ended early"`
	Title    *string `help:"Another title"`
}

func (c *copyCommand) Run(ctx context.Context) error {
	startsAt, err := sale.ParseTime("--starts-at", c.StartsAt)
	if err != nil {
		return badInput{err}
	}
	admin := c.Remote.client()
	definition, err := client.Get[wire.NewSale](ctx, admin, client.Path("sales", c.Sale, "definition"))
	if err != nil {
		return err
	}
	if err := moveTimes(&definition, startsAt); err != nil {
		return err
	}
	if definition.Title == definition.Slug {
		definition.Title = c.New
	}
	definition.Slug = c.New
	definition.Title = wire.Or(c.Title, definition.Title)
	definition.EndsAt = wire.Or(c.EndsAt, definition.EndsAt)
	definition.Paused = false
	created, err := admin.CreateSale(ctx, definition)
	return show(c.Remote, created, err, printCreated)
}

// moveTimes moves all of a sale's times by as much as its start moves.
func moveTimes(s *wire.NewSale, startsAt time.Time) error {
	start, err := time.Parse(time.RFC3339, s.StartsAt)
	if err != nil {
		return err
	}
	for _, text := range []*string{&s.StartsAt, &s.EndsAt, &s.DrawAt, &s.EarlyStartsAt} {
		if *text == "" {
			continue
		}
		t, err := time.Parse(time.RFC3339, *text)
		if err != nil {
			return err
		}
		*text = wire.Time(startsAt.Add(t.Sub(start)))
	}
	return nil
}
