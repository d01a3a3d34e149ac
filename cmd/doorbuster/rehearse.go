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
	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

//nolint:lll // A struct tag cannot be split across lines.
type rehearseCommand struct {
	Buyers      int           `default:"10000" help:"The number of simulated buyers. Each buyer orders one unit"`
	Units       int           `default:"1000" help:"The total stock of the temporary sale, counted over all its items"`
	Items       int           `default:"10" help:"The number of items in the temporary sale. The units are divided evenly among the items"`
	Connections int           `default:"256" help:"The number of HTTP connections, which is how many buyers send requests at the same time"`
	Abandon     int           `default:"20" help:"The percentage of winners (buyers who get a unit) who do not pay"`
	Window      time.Duration `default:"5s" help:"How long a buyer has to pay for an order"`
	Draw        bool          `help:"Test a sale with a draw (a raffle). All buyers enter the draw. When a winner's unpaid order expires, the order's units go to buyers on the waiting list"`

	URL    []string `env:"DOORBUSTER_URL" default:"http://127.0.0.1:8080" help:"The URL at which buyers reach the door (the public HTTP server). To test several doors, separate their URLs with commas"`
	APIKey string   `env:"DOORBUSTER_API_KEY" placeholder:"KEY" help:"The API key of your shop's backend. The key is required, because the test uses it to report payments"`
	app.Tokens
	Remote remote `embed:""`
}

func (*rehearseCommand) Help() string {
	return "The command creates a temporary sale, sends simulated buyers to it, audits the result, " +
		"and then deletes the sale. The test puts real load on your servers. Do not run it during a real sale.\n\n" +
		"If you set --jwt-secret, each simulated buyer uses a separate buyer token. " +
		"Otherwise all orders are sent with the API key."
}

func (c *rehearseCommand) Validate() error {
	if c.APIKey == "" {
		return errors.New("DOORBUSTER_API_KEY is required, because this command uses the key to report payments")
	}
	if c.Draw && c.Buyers > sale.MaxWaiting {
		return fmt.Errorf("--buyers: at most %d buyers can enter a draw", sale.MaxWaiting)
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

// removeRehearsal deletes the load test's temporary sale, even if Ctrl-C has cancelled ctx.
func removeRehearsal(ctx context.Context, admin client.Client, slug string) error {
	request := client.Request{Method: http.MethodDelete, Path: client.Path("sales", slug)}
	if _, err := client.Call[struct{}](context.WithoutCancel(ctx), admin, request); err != nil {
		return fmt.Errorf("could not delete the temporary sale %s; a worker will delete it in two hours: %w", slug, err)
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
		// This time is a placeholder. runDraw starts the draw as soon as all buyers have entered.
		s.DrawAt = wire.Time(now.Add(time.Hour))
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

// runSale makes the simulated buyers place their orders. It then waits until no order is queued or unpaid, and audits
// the sale.
func (c *rehearseCommand) runSale(
	ctx context.Context, admin client.Client, definition wire.NewSale,
) (rehearsalReport, error) {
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

// The pays method reports whether a winner (a buyer who got a unit) should pay. Winners are numbered from 0. c.Abandon
// is the percentage of winners who do not pay. For example, with 20 percent, every fifth winner does not pay.
func (c *rehearseCommand) pays(winner int) bool {
	abandonedBefore := winner * c.Abandon / 100
	abandonedAfter := (winner + 1) * c.Abandon / 100
	return abandonedAfter == abandonedBefore
}

// checkDoor tests the door's URL, the API key and the JWT secret before the load starts. Without this check, the
// simulated buyers would keep retrying a wrong URL.
func (c *rehearseCommand) checkDoor(ctx context.Context, door, slug string) error {
	orders := client.Path("sales", slug, "orders")
	backend := client.Client{URL: door, Key: c.APIKey}
	_, err := client.Get[wire.Orders](ctx, backend, orders+"?buyer=nobody")
	if errors.Is(err, client.ErrUnreachable) {
		return err
	}
	if err != nil {
		err = fmt.Errorf("the door refused a test request; check DOORBUSTER_API_KEY, "+
			"and that DOORBUSTER_URL and DOORBUSTER_ADMIN_URL belong to the same deployment: %w", err)
		return badKey{err}
	}
	if c.JWTSecret == "" {
		return nil
	}
	buyer := client.Client{URL: door, Key: newSigner(c.Tokens, time.Minute).Token("nobody")}
	if _, err := client.Get[wire.Orders](ctx, buyer, orders); err != nil {
		return badKey{fmt.Errorf("the door does not accept tokens signed with DOORBUSTER_JWT_SECRET: %w", err)}
	}
	return nil
}
