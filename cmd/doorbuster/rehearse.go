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

	URL    []string `env:"DOORBUSTER_URL" default:"http://127.0.0.1:8080" help:"The door; with commas, several"`
	APIKey string   `env:"DOORBUSTER_API_KEY" placeholder:"KEY" help:"Required: the backend's key. Buyers have tokens of their own if the JWT secret is given too"`
	app.Tokens
	Remote remote `embed:""`
}

func (c *rehearseCommand) Validate() error {
	if c.APIKey == "" {
		return errors.New("DOORBUSTER_API_KEY is required, to report the payments")
	}
	return cmp.Or(
		sale.CheckRange("--buyers", int64(c.Buyers), 1, 10_000_000), sale.CheckRange("--units", int64(c.Units), 1, 1_000_000),
		sale.CheckRange("--items", int64(c.Items), 1, sale.MaxItems), sale.CheckRange("--connections", int64(c.Connections), 1, 10_000),
		sale.CheckRange("--abandon", int64(c.Abandon), 0, 100), sale.CheckRange("--window in seconds", int64(c.Window.Seconds()), 1, 600),
	)
}

// rehearsal is the report.
type rehearsal struct {
	Buyers      int                `json:"buyers"`
	Ordered     int                `json:"ordered"`
	Refused     int                `json:"refused"`
	Retries     int                `json:"retries"`
	Confirmed   int64              `json:"confirmed"`
	Expired     int64              `json:"expired"`
	Failed      int64              `json:"failed"`
	Rate        float64            `json:"buyers_per_second"`
	Answered    float64            `json:"all_answered_seconds"`
	SoldOut     float64            `json:"sold_out_seconds,omitzero"`
	Recorded    float64            `json:"all_recorded_seconds"`
	LatenciesMS map[string]latency `json:"latency_ms"`
	Audit       wire.Audit         `json:"audit"`
}

type latency struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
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
	report, err := c.hold(ctx, admin, definition)
	removal := client.Request{Method: http.MethodDelete, Path: client.Path("sales", definition.Slug)}
	if _, failed := client.Call[struct{}](context.WithoutCancel(ctx), admin, removal); failed != nil {
		err = errors.Join(err, fmt.Errorf("a worker will remove %s in two hours, since it could not be now: %w", definition.Slug, failed))
	}
	if err = show(c.Remote, report, err, printRehearsal); err == nil && !report.Audit.OK {
		return errors.New("the rehearsal found problems")
	}
	return err
}

func (c *rehearseCommand) definition(now time.Time) wire.NewSale {
	s := wire.NewSale{
		Slug: "rehearsal-" + strings.ToLower(rand.Text()[:16]), Currency: "EUR", Rehearsal: true,
		StartsAt: wire.Time(now.Add(-time.Minute)), EndsAt: wire.Time(now.Add(2 * time.Hour)),
		LimitPerBuyer: 1, PaymentWindow: int64(c.Window.Seconds()), PaymentGrace: new(int64(0)),
	}
	for i := range c.Items {
		s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint("item-", i), Price: 12900, Stock: int64((c.Units + c.Items - 1 - i) / c.Items)})
	}
	return s
}

func (c *rehearseCommand) hold(ctx context.Context, admin client.Client, definition wire.NewSale) (r rehearsal, err error) {
	if err := c.knock(ctx, definition.Slug); err != nil {
		return r, err
	}
	drop := crowd.Drop{
		Load: crowd.Load{Doors: c.URL, Connections: c.Connections, Visits: c.Buyers},
		Sale: definition.Slug, SKUs: wire.Each(definition.Items, func(i wire.NewItem) string { return i.SKU }), Prefix: "rehearsal-", APIKey: c.APIKey,
		Stock: c.Units, Pays: func(winner int) bool { return (winner+1)*c.Abandon/100 == winner*c.Abandon/100 },
	}
	if c.JWTSecret != "" {
		drop.Token = func(n int) string { return signer(c.Tokens, 2*time.Hour).Token(drop.Buyer(n)) }
	}
	result, err := sendCrowd(ctx, drop)
	if err != nil {
		return r, err
	}

	defer spin("waiting for unpaid orders to expire")()
	settling, cancel := context.WithTimeout(ctx, c.Window+time.Minute)
	defer cancel()
	s, err := admin.Await(settling, drop.Sale, func(s wire.Sale) bool { return s.Queued+s.Totals.Unpaid == 0 })
	if err != nil {
		return r, fmt.Errorf("waiting for unpaid orders to expire: %w", err)
	}
	r = summarize(result, s.Totals)
	if r.Audit, err = admin.Audit(ctx, drop.Sale); s.Totals.Orders() != int64(r.Ordered) {
		r.Audit = wire.Audit{Problems: append(r.Audit.Problems, fmt.Sprintf("%d orders were accepted, but %d recorded", r.Ordered, s.Totals.Orders()))}
	}
	return r, err
}

// knock finds a wrong door or key before the crowd does, which would keep trying.
func (c *rehearseCommand) knock(ctx context.Context, slug string) error {
	for _, door := range c.URL {
		_, err := client.Get[wire.Orders](ctx, client.Client{URL: door, Key: c.APIKey}, client.Path("sales", slug, "orders")+"?buyer=nobody")
		if errors.Is(err, client.ErrUnreachable) {
			return err
		} else if err != nil {
			return badKey{fmt.Errorf("the door at DOORBUSTER_URL does not take DOORBUSTER_API_KEY for this deployment: %w", err)}
		}
		if c.JWTSecret == "" {
			continue
		}
		buyer := client.Client{URL: door, Key: signer(c.Tokens, time.Minute).Token("nobody")}
		if _, err := client.Get[wire.Orders](ctx, buyer, client.Path("sales", slug, "orders")); err != nil {
			return badKey{fmt.Errorf("the door does not take tokens made with DOORBUSTER_JWT_SECRET: %w", err)}
		}
	}
	return nil
}

func summarize(result crowd.Result, totals wire.Totals) rehearsal {
	r := rehearsal{
		Buyers: result.Visits, Ordered: len(result.Winners), Refused: result.Count(crowd.Ordering, string(sale.SoldOut)),
		Retries: result.Requests(crowd.Ordering) - result.Visits, Confirmed: totals.Confirmed, Expired: totals.Expired, Failed: totals.Failed,
		Rate: float64(result.Visits) / result.Answered.Seconds(), Answered: result.Answered.Seconds(), SoldOut: result.SoldOut.Seconds(),
		Recorded: result.Recorded.Seconds(), LatenciesMS: map[string]latency{},
	}
	for _, kind := range []crowd.Kind{crowd.Ordering, crowd.Polling, crowd.Paying} {
		ms := func(share float64) float64 { return result.Latency(kind, share).Seconds() * 1000 }
		r.LatenciesMS[string(kind)] = latency{ms(0.5), ms(0.9), ms(0.99), ms(1)}
	}
	return r
}

func printRehearsal(r rehearsal) {
	soldOut, audit := "not sold out", "ok"
	if r.SoldOut > 0 {
		soldOut = fmt.Sprintf("sold out after %.2f s", r.SoldOut)
	}
	if !r.Audit.OK {
		audit = strings.Join(r.Audit.Problems, "; ")
	}
	rows := [][]string{
		{"Buyers", fmt.Sprintf("%d: %d ordered, %d refused; %d retries", r.Buyers, r.Ordered, r.Refused, r.Retries)},
		{"Orders", fmt.Sprintf("%d confirmed, %d expired, %d failed", r.Confirmed, r.Expired, r.Failed)},
		{"Throughput", fmt.Sprintf("%.0f buyers a second", r.Rate)},
		{"Time", fmt.Sprintf("%s; the last order recorded after %.2f s; all answered after %.2f s", soldOut, r.Recorded, r.Answered)},
	}
	for _, kind := range []crowd.Kind{crowd.Ordering, crowd.Polling, crowd.Paying} {
		l := r.LatenciesMS[string(kind)]
		rows = append(rows, []string{"Latency, " + string(kind), fmt.Sprintf("p50 %.0f ms, p90 %.0f ms, p99 %.0f ms, max %.0f ms", l.P50, l.P90, l.P99, l.Max)})
	}
	table(append(rows, []string{"Audit", audit})...)
}
