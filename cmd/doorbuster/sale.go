package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

type saleCommands struct {
	Create  createCommand  `cmd:"" help:"Create a sale from a YAML or JSON file"`
	List    listCommand    `cmd:"" help:"List the sales"`
	Show    showCommand    `cmd:"" help:"Show a sale's stock, orders and money"`
	Pause   pauseCommand   `cmd:"" help:"Stop taking orders"`
	Resume  resumeCommand  `cmd:"" help:"Take orders again"`
	Restock restockCommand `cmd:"" help:"Add units to an item's stock, or remove some"`
	End     endCommand     `cmd:"" help:"End a sale now"`
	Export  exportCommand  `cmd:"" help:"Save a sale's orders or payments as CSV"`
	Block   blockCommand   `cmd:"" help:"Refuse a buyer's new orders"`
	Unblock unblockCommand `cmd:"" help:"Take a buyer's orders again"`
}

// OneSale is the start of a command about one sale.
type OneSale struct {
	Sale   string `arg:"" help:"The sale's slug"`
	Remote remote `embed:""`
}

type listCommand struct {
	Remote remote `embed:""`
}

func (c *listCommand) Run(ctx context.Context) error {
	list, err := c.Remote.client().Sales(ctx)
	return show(c.Remote, list, err, func(list wire.Sales) {
		rows := [][]string{{"SALE", "STATE", "STARTS", "ENDS", "UNPAID", "CONFIRMED", "TAKINGS", "TITLE"}}
		for _, s := range list.Sales {
			rows = append(rows, []string{
				s.Slug, string(s.State), local(s.StartsAt), local(s.EndsAt), fmt.Sprint(s.Totals.Unpaid), fmt.Sprint(s.Totals.Confirmed),
				money.Format(s.Totals.TakingsMinor, s.Currency), s.Title,
			})
		}
		table(rows...)
	})
}

// local words a document's time in this machine's zone.
func local(text string) string {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return text
	}
	return t.Local().Format("2006-01-02 15:04:05 MST")
}

type showCommand struct{ OneSale }

func (c *showCommand) Run(ctx context.Context) error {
	s, err := c.Remote.client().Sale(ctx, c.Sale)
	return show(c.Remote, s, err, func(s wire.Sale) {
		t := s.Totals
		table(
			[]string{"Sale", fmt.Sprintf("%s (%s)", s.Title, s.Slug)},
			[]string{"State", fmt.Sprintf("%s; from %s to %s", s.State, local(s.StartsAt), local(s.EndsAt))},
			[]string{"Orders", fmt.Sprintf("%d queued, %d unpaid, %d confirmed, %d expired, %d cancelled, %d failed",
				s.Queued, t.Unpaid, t.Confirmed, t.Expired, t.Cancelled, t.Failed)},
			[]string{"Takings", money.Format(t.TakingsMinor, s.Currency)},
			[]string{"Refunds", money.Format(t.RefundDueMinor, s.Currency) + " due, " + money.Format(t.RefundedMinor, s.Currency) + " made"},
		)
		fmt.Println()
		rows := [][]string{{"SKU", "PRICE", "STOCK", "AVAILABLE", "UNPAID", "CONFIRMED", "NAME"}}
		for _, i := range s.Items {
			if i.Paused {
				i.Name += " (paused)"
			}
			rows = append(rows, []string{
				i.SKU, money.Format(i.Price, s.Currency), fmt.Sprint(i.Stock), fmt.Sprint(i.Available), fmt.Sprint(i.Unpaid), fmt.Sprint(i.Confirmed), i.Name,
			})
		}
		table(rows...)
	})
}

func printState(s wire.Sale) {
	if s.Paused && s.State != sale.Paused {
		s.State += ", and paused"
	}
	fmt.Printf("%s is %s.\n", s.Slug, s.State)
}

func printItem(i wire.Item) {
	fmt.Printf("%s has a stock of %d, with %d available%s.\n", plain(i.SKU), i.Stock, i.Available, map[bool]string{true: ", and is paused"}[i.Paused])
}

type pauseCommand struct {
	OneSale
	SKU *string `help:"Only this item"`
}

func (c *pauseCommand) Run(ctx context.Context) error { return c.set(ctx, true) }

type resumeCommand pauseCommand

func (c *resumeCommand) Run(ctx context.Context) error { return (*pauseCommand)(c).set(ctx, false) }

func (c *pauseCommand) set(ctx context.Context, paused bool) error {
	if c.SKU != nil && *c.SKU == "" {
		return badInput{errors.New("--sku is empty")}
	}
	if c.SKU == nil {
		s, err := c.Remote.client().ChangeSale(ctx, c.Sale, wire.SaleChange{Paused: &paused})
		return show(c.Remote, s, err, printState)
	}
	request := client.Request{Method: http.MethodPatch, Path: client.Path("sales", c.Sale, "items", *c.SKU)}
	item, err := client.Send[wire.Item](ctx, c.Remote.client(), request, wire.ItemChange{Paused: &paused})
	return show(c.Remote, item, err, printItem)
}

type restockCommand struct {
	OneSale
	SKU    string `arg:"" help:"The item"`
	Units  int64  `arg:"" help:"How many to add"`
	Remove bool   `help:"Take the units away instead"`
	Note   string `help:"For the log"`
	Key    string `help:"The idempotency key of an earlier attempt, so that the change is made once"`
}

func (c *restockCommand) Run(ctx context.Context) error {
	if c.Key == "" {
		c.Key = rand.Text()
	}
	change := wire.StockChange{Delta: c.Units, Note: c.Note}
	if c.Remove {
		change.Delta = -max(c.Units, -c.Units)
	}
	request := client.Request{Method: http.MethodPost, Path: client.Path("sales", c.Sale, "items", c.SKU, "stock"), IdempotencyKey: c.Key}
	item, err := client.Send[wire.Item](ctx, c.Remote.client(), request, change)
	if unknownOutcome(err) {
		err = fmt.Errorf("%w; the stock may have changed, so repeat this with --key=%s", err, c.Key)
	}
	return show(c.Remote, item, err, printItem)
}

type endCommand struct{ OneSale }

func (c *endCommand) Run(ctx context.Context) error {
	admin := c.Remote.client()
	now, err := admin.Now(ctx)
	if err != nil {
		return err
	}
	s, err := admin.Sale(ctx, c.Sale)
	if err == nil && s.State != sale.Ended && s.State != sale.Closed {
		s, err = admin.ChangeSale(ctx, c.Sale, wire.SaleChange{EndsAt: new(wire.Time(now))})
	}
	return show(c.Remote, s, err, printState)
}

type blockCommand struct {
	OneSale
	Buyers []string `arg:"" sep:"none" help:"The buyers' ids"`
}

func (c *blockCommand) Run(ctx context.Context) error { return c.set(ctx, http.MethodPut) }

type unblockCommand blockCommand

func (c *unblockCommand) Run(ctx context.Context) error {
	return (*blockCommand)(c).set(ctx, http.MethodDelete)
}

func (c *blockCommand) set(ctx context.Context, method string) error {
	admin := c.Remote.client()
	for _, buyer := range c.Buyers {
		if buyer == "" {
			return badInput{errors.New("a buyer's id is empty")}
		}
		if _, err := client.Call[struct{}](ctx, admin, client.Request{Method: method, Path: client.Path("sales", c.Sale, "blocked", buyer)}); err != nil {
			return err
		}
	}
	blocked, err := client.Get[wire.Blocked](ctx, admin, client.Path("sales", c.Sale, "blocked"))
	return show(c.Remote, blocked, err, func(b wire.Blocked) {
		fmt.Printf("Blocked in %s: %s.\n", c.Sale, cmp.Or(strings.Join(wire.Each(b.Buyers, plain), ", "), "nobody"))
	})
}
