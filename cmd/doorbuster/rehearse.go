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

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/client"
	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

type rehearseCommand struct {
	Buyers      int           `default:"10000" help:"The size of the crowd"`
	Units       int           `default:"1000" help:"The stock, over all items"`
	Items       int           `default:"10" help:"How many items share it"`
	Connections int           `default:"256" help:"How many buyers are at the door at once"`
	Abandon     int           `default:"20" help:"The percentage of winners who do not pay"`
	Window      time.Duration `default:"5s" help:"The time to pay"`
	Draw        bool          `help:"Let the whole crowd enter a draw, and serve its line"`

	URL    []string `env:"DOORBUSTER_URL" default:"http://127.0.0.1:8080" help:"The door; with commas, several"`
	APIKey string   `env:"DOORBUSTER_API_KEY" placeholder:"KEY" help:"Required: the backend's key"`
	app.Tokens
	Remote remote `embed:""`
}

func (*rehearseCommand) Help() string {
	return "Buyers have tokens of their own if the JWT secret is given as well as the backend's key."
}

func (c *rehearseCommand) Validate() error {
	if c.APIKey == "" {
		return errors.New("DOORBUSTER_API_KEY is required, to report the payments")
	}
	if c.Draw && c.Buyers > sale.MaxWaiting {
		return fmt.Errorf("--buyers: at most %d can enter a draw", sale.MaxWaiting)
	}
	return cmp.Or(
		sale.CheckRange("--buyers", int64(c.Buyers), 1, 10_000_000),
		sale.CheckRange("--units", int64(c.Units), 1, 1_000_000),
		sale.CheckRange("--items", int64(c.Items), 1, sale.MaxItems),
		sale.CheckRange("--connections", int64(c.Connections), 1, 10_000),
		sale.CheckRange("--abandon", int64(c.Abandon), 0, 100),
		sale.CheckRange("--window in seconds", int64(c.Window.Seconds()), 1, 600),
	)
}

func (c *rehearseCommand) Run(ctx context.Context) error {
	admin := c.Remote.client()
	now, err := admin.Now(ctx)
	if err != nil {
		return err
	}
	definition := c.definition(now)
	if _, err := admin.CreateSale(ctx, definition); err != nil {
		return err
	}
	report, err := c.runSale(ctx, admin, definition)
	err = errors.Join(err, removeRehearsal(ctx, admin, definition.Slug))
	if err := show(c.Remote, report, err, printRehearsal); err != nil {
		return err
	}
	if !report.Audit.OK {
		return errors.New("the rehearsal found problems")
	}
	return nil
}

// removeRehearsal deletes the throwaway sale, even after an interrupt.
func removeRehearsal(ctx context.Context, admin client.Client, slug string) error {
	request := client.Request{Method: http.MethodDelete, Path: client.Path("sales", slug)}
	if _, err := client.Call[struct{}](context.WithoutCancel(ctx), admin, request); err != nil {
		return fmt.Errorf("a worker will remove %s in two hours, since it could not be now: %w", slug, err)
	}
	return nil
}

func (c *rehearseCommand) definition(now time.Time) wire.NewSale {
	s := wire.NewSale{
		Slug:          "rehearsal-" + strings.ToLower(rand.Text()[:16]),
		Currency:      "EUR",
		StartsAt:      wire.Time(now.Add(-time.Minute)),
		EndsAt:        wire.Time(now.Add(2 * time.Hour)),
		LimitPerBuyer: 1,
		PaymentWindow: int64(c.Window.Seconds()),
		PaymentGrace:  new(int64(0)),
		Rehearsal:     true,
	}
	if c.Draw {
		s.DrawAt = wire.Time(now.Add(time.Hour)) // until all have entered
	}
	for i := range c.Items {
		stock := c.Units / c.Items
		if i < c.Units%c.Items {
			stock++
		}
		s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint("item-", i), Price: 12900, Stock: int64(stock)})
	}
	return s
}

// runSale sends the crowd, waits until every order is settled, and audits the sale.
func (c *rehearseCommand) runSale(ctx context.Context, admin client.Client, definition wire.NewSale) (rehearsalReport, error) {
	for _, door := range c.URL {
		if err := c.checkDoor(ctx, door, definition.Slug); err != nil {
			return rehearsalReport{}, err
		}
	}
	drop := c.newDrop(definition)
	result, err := sendCrowd(ctx, drop)
	if err != nil {
		return rehearsalReport{}, err
	}
	var draw *drawReport
	if c.Draw {
		if draw, err = c.runDraw(ctx, admin, drop); err != nil {
			return rehearsalReport{}, err
		}
	}

	done := startSpinner("waiting for unpaid orders to expire")
	defer done()
	waitCtx, cancel := context.WithTimeout(ctx, c.Window+time.Minute)
	defer cancel()
	s, err := admin.Await(waitCtx, definition.Slug, func(s wire.Sale) bool { return s.Queued+s.Totals.Unpaid == 0 })
	if err != nil {
		return rehearsalReport{}, fmt.Errorf("waiting for unpaid orders to expire: %w", err)
	}
	audit, err := admin.Audit(ctx, definition.Slug)
	if err != nil {
		return rehearsalReport{}, err
	}
	report := summarize(result, s.Totals, audit)
	report.Draw = draw
	return report, nil
}

func (c *rehearseCommand) newDrop(s wire.NewSale) crowd.Drop {
	drop := crowd.Drop{
		Load:   crowd.Load{Doors: c.URL, Connections: c.Connections, Visits: c.Buyers},
		Sale:   s.Slug,
		SKUs:   skusOf(s),
		Prefix: "rehearsal-",
		APIKey: c.APIKey,
		Pays:   c.pays,
	}
	if !c.Draw {
		drop.Stock = c.Units
	}
	if c.JWTSecret != "" {
		signer := newSigner(c.Tokens, 2*time.Hour)
		drop.Token = func(n int) string { return signer.Token(drop.Buyer(n)) }
	}
	return drop
}

// pays spreads those who abandon their orders evenly among the winners.
func (c *rehearseCommand) pays(winner int) bool {
	abandonedBefore := winner * c.Abandon / 100
	abandonedAfter := (winner + 1) * c.Abandon / 100
	return abandonedAfter == abandonedBefore
}

// checkDoor finds a wrong door or key before the crowd does, which would keep trying.
func (c *rehearseCommand) checkDoor(ctx context.Context, door, slug string) error {
	orders := client.Path("sales", slug, "orders")
	backend := client.Client{URL: door, Key: c.APIKey}
	_, err := client.Get[wire.Orders](ctx, backend, orders+"?buyer=nobody")
	if errors.Is(err, client.ErrUnreachable) {
		return err
	}
	if err != nil {
		err = fmt.Errorf("the door at DOORBUSTER_URL does not take DOORBUSTER_API_KEY for this deployment: %w", err)
		return badKey{err}
	}
	if c.JWTSecret == "" {
		return nil
	}
	buyer := client.Client{URL: door, Key: newSigner(c.Tokens, time.Minute).Token("nobody")}
	if _, err := client.Get[wire.Orders](ctx, buyer, orders); err != nil {
		return badKey{fmt.Errorf("the door does not take tokens made with DOORBUSTER_JWT_SECRET: %w", err)}
	}
	return nil
}
