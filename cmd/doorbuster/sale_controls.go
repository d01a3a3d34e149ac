package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func printState(s wire.Sale) {
	state := string(s.State)
	if s.Paused && s.State != sale.Paused {
		state += ", and paused"
	}
	fmt.Printf("%s is %s.\n", s.Slug, state)
}

func printStock(item wire.Item) {
	paused := ""
	if item.Paused {
		paused = ", and is paused"
	}
	fmt.Printf("%s has a stock of %d, with %d available%s.\n", printable(item.SKU), item.Stock, item.Available, paused)
	printShortfall(item.SKU, item.Stock, item.Shortfall)
}

func printShortfall(name string, stock, shortfall int64) {
	if shortfall > 0 {
		const text = "%s has a shortfall of %d: its stock was set to %d, but orders already hold %d units. " +
			"Each unit that an order releases reduces the shortfall. " +
			"Units go back on sale only after the shortfall is 0.\n"
		fmt.Printf(text, printable(name), shortfall, stock-shortfall, stock)
	}
}

type pauseCommand struct {
	OneSale
	SKU *string `help:"Apply the command only to the item with this SKU, instead of the whole sale"`
}

func (c *pauseCommand) Run(ctx context.Context) error { return c.setPaused(ctx, true) }

type resumeCommand pauseCommand

func (c *resumeCommand) Run(ctx context.Context) error {
	return (*pauseCommand)(c).setPaused(ctx, false)
}

func (c *pauseCommand) setPaused(ctx context.Context, paused bool) error {
	if c.SKU != nil && *c.SKU == "" {
		return badInput{errors.New("--sku is empty")}
	}
	if c.SKU == nil {
		s, err := c.Remote.client().ChangeSale(ctx, c.Sale, wire.SaleChange{Paused: &paused})
		return show(c.Remote, s, err, printState)
	}
	request := client.Request{Method: http.MethodPatch, Path: client.Path("sales", c.Sale, "items", *c.SKU)}
	item, err := client.Send[wire.Item](ctx, c.Remote.client(), request, wire.ItemChange{Paused: &paused})
	return show(c.Remote, item, err, printStock)
}

//nolint:lll // A struct tag cannot be split across lines.
type restockCommand struct {
	OneSale
	Name   string `arg:"" help:"The SKU of the item. With --pool, the name of the pool"`
	Units  int64  `arg:"" help:"The number of units to add. With --remove, the number of units to remove"`
	Pool   bool   `help:"Change the stock of a pool (a stock that several items share) instead of an item"`
	Remove bool   `help:"Remove the units instead of adding them. Only available units can be removed. Units that are held by orders cannot be removed"`
	Note   string `help:"A note that explains the change. The note is saved in the sale's log"`
	Key    string `help:"An idempotency key for retrying a restock safely. If this command fails, its error message may show a key. Pass that key when you run the command again, so that the stock changes only once"`
}

func (c *restockCommand) Run(ctx context.Context) error {
	if c.Key == "" {
		c.Key = rand.Text()
	}
	change := wire.StockChange{Delta: c.Units, Note: c.Note}
	if c.Remove && c.Units > 0 {
		change.Delta = -c.Units
	}
	if c.Pool {
		return restock(ctx, c, "pools", change, printPoolStock)
	}
	return restock(ctx, c, "items", change, printStock)
}

// restock changes the stock of an item or a pool, and prints the new stock. `kind` must be "items" or "pools".
func restock[T any](ctx context.Context, c *restockCommand, kind string, change wire.StockChange, print func(T)) error {
	request := client.Request{
		Method:         http.MethodPost,
		Path:           client.Path("sales", c.Sale, kind, c.Name, "stock"),
		IdempotencyKey: c.Key,
	}
	stock, err := client.Send[T](ctx, c.Remote.client(), request, change)
	if unknownOutcome(err) {
		err = fmt.Errorf("%w; the stock may have changed, so to retry safely, add --key=%s", err, c.Key)
	}
	return show(c.Remote, stock, err, print)
}

func printPoolStock(pool wire.Pool) {
	fmt.Printf("%s has a stock of %d, with %d available.\n", printable(pool.Name), pool.Stock, pool.Available)
	printShortfall(pool.Name, pool.Stock, pool.Shortfall)
}

type setStockCommand struct {
	OneSale
	Name  string `arg:"" help:"The SKU of the item. With --pool, the name of the pool"`
	Stock int64  `arg:"" help:"The new total number of units, including the units that are already held by orders"`
	Pool  bool   `help:"Set the stock of a pool (a stock that several items share) instead of an item"`
	Note  string `help:"A note that explains the change. The note is saved in the sale's log"`
}

func (c *setStockCommand) Run(ctx context.Context) error {
	if c.Pool {
		return setStock(ctx, c, "pools", printPoolStock)
	}
	return setStock(ctx, c, "items", printStock)
}

func setStock[T any](ctx context.Context, c *setStockCommand, kind string, print func(T)) error {
	request := client.Request{Method: http.MethodPut, Path: client.Path("sales", c.Sale, kind, c.Name, "stock")}
	stock, err := client.Send[T](ctx, c.Remote.client(), request, wire.NewStock{Stock: c.Stock, Note: c.Note})
	return show(c.Remote, stock, err, print)
}

type endCommand struct {
	OneSale
	Yes bool `help:"End the sale without asking, even if buyers are waiting for its draw"`
}

func (c *endCommand) Run(ctx context.Context) error {
	admin := c.Remote.client()
	now, err := admin.Now(ctx)
	if err != nil {
		return err
	}
	s, err := admin.Sale(ctx, c.Sale)
	if err != nil {
		return err
	}
	if s.State != sale.Ended && s.State != sale.Closed {
		entries := s.Totals.Waiting + s.Queued
		const question = "The sale's draw has not been made. If you end the sale now, there will be no draw, " +
			"and the %d orders in the draw will fail. Type yes to end the sale: "
		voidsDraw := s.Draw != nil && s.Draw.State == "pending" && entries > 0
		if voidsDraw && !c.Yes && !confirmed(fmt.Sprintf(question, entries)) {
			return errors.New("the sale was not ended; to end it, type yes or add the flag --yes")
		}
		s, err = admin.ChangeSale(ctx, c.Sale, wire.SaleChange{EndsAt: new(wire.Time(now))})
	}
	return show(c.Remote, s, err, printState)
}
