package gate_test

import (
	"crypto/rand"
	"flag"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
)

// TestMain sets the default number of random cases. Each run uses a new seed, and a failing test prints that seed. Pass
// -rapid.seed=N to repeat a run, or -rapid.checks=N to try more cases.
func TestMain(m *testing.M) {
	if flag.Set("rapid.checks", "400") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

// There are only a few buyers and SKUs, so that random requests and commands often affect the same buyer or item.

func drawBuyer(t *rapid.T) string { return pick(t, "buyer", "ann", "bob", "名前") }

func drawSKU(t *rapid.T) string { return pick(t, "sku", "s", "s", "s", "m", "m", "l") }

func drawLimit(t *rapid.T) int64 { return pick[int64](t, "limit", 0, 0, 1, 3) }

func drawItem(t *rapid.T, sku string) sale.Item {
	return sale.Item{
		SKU:           sku,
		Price:         pick[int64](t, "price", 0, 100, sale.MaxPrice-1),
		Stock:         pick[int64](t, "stock", 0, 2, 5, 12),
		LimitPerBuyer: drawLimit(t),
		Pools:         drawPools(t),
	}
}

func drawPools(t *rapid.T) sale.PoolNames {
	return pick[sale.PoolNames](t, "pools", "", "hall", "hall\trow", "row")
}

func drawLines(t *rapid.T) (lines sale.RequestedLines) {
	for _, sku := range pick(t, "skus", "s", "s", "m", "sm", "ms", "l", "sml") {
		lines = append(lines, sale.RequestedLine{
			SKU:           string(sku),
			Quantity:      pick[int64](t, "quantity", 1, 1, 2, 3),
			ExpectedPrice: pick(t, "expected price", nil, nil, nil, nil, nil, nil, new(int64(100))),
		})
	}
	return lines
}

func drawMetadata(t *rapid.T) sale.Metadata {
	return pick[sale.Metadata](t, "metadata", "", "", `{"a":"\n=\n"}`, `{"b":"%1"}`)
}

// drawIdentities picks one of the given sets of identities. Sometimes it picks none, or identities that cannot be used.
func drawIdentities(t *rapid.T, from ...sale.Identities) sale.Identification {
	usable := sale.Identification{KeyID: "key", Identities: pick(t, "identities", from...)}
	return pick(t, "identification", append(slices.Repeat([]sale.Identification{usable}, 12),
		sale.Identification{},
		sale.Identification{KeyID: sale.BadIdentities},
		sale.Identification{KeyID: "other", Identities: usable.Identities},
	)...)
}

func drawLimits(t *rapid.T, s *sale.Settings) {
	if rapid.Bool().Draw(t, "no limits") {
		return
	}
	s.IdentityKey = "key"
	s.Limits = sale.Limits{
		{By: "phone", Units: pick[int64](t, "by phone", 5, 2), Required: pick(t, "required", false, true)},
		{By: "card", Units: pick[int64](t, "by card", 4, 2), Series: pick(t, "series", "", "wave")},
		{By: "buyer", Units: pick[int64](t, "by buyer", 9, 3), Series: "wave"},
	}
}

func drawRequest(t *rapid.T, slug string) sale.Request {
	buyer := drawBuyer(t)
	return sale.Request{
		ID:                sale.NewOrderID(slug, buyer, pick(t, "key", "1", "2", "3", "4", "5", "6")),
		Buyer:             buyer,
		Lines:             drawLines(t),
		SentAsLines:       true,
		Identification:    drawIdentities(t, "phone=a", "phone=a", "phone=b", "card=a phone=a", "card=a other=x"),
		BlockedEverywhere: rapid.IntRange(0, 30).Draw(t, "blocked everywhere") == 17,
		Metadata:          drawMetadata(t),
		Backend:           rapid.Bool().Draw(t, "backend"),
		Early:             pick(t, "early", false, false, true),
		Scopes:            pick(t, "scopes", "", "shop members", "member"),
		Chances:           pick[int64](t, "chances", 0, 0, 0, 0, 3, sale.BadChances),
	}
}

// drawOrderCommands generates a random command for an existing order or for a made-up order. The gate does not know a
// made-up order. So such an order simulates one that Redis lost before the ledger recorded it.
func drawOrderCommands(t *rapid.T, m *model) []sale.Command {
	o := drawRequest(t, m.slug()).Reservation()
	o.Currency = "EUR"
	m.lastForgotten = m.lastForgotten.Add(time.Millisecond)
	o.CreatedAt = m.lastForgotten
	if known := m.orders(); len(known) > 0 && pick(t, "known", true, true, true, false) {
		o = pick(t, "order", known...)
	} else if existing, ok := m.order(o.ID); ok {
		o = existing
	}
	reference := pick(t, "reference", "a", "b")
	return sale.RecordedFirst(o, pick[sale.Command](t, "command",
		sale.Record{Order: o},
		sale.Pay{ID: o.ID, Reference: reference},
		sale.Pay{ID: o.ID, Reference: reference, Identification: drawIdentities(t, "card=a", "card=b")},
		sale.Refund{ID: o.ID, Reference: reference},
		sale.ChangeLines{ID: o.ID, Lines: drawLines(t), Version: max(o.Version, 2)},
		sale.SetMetadata{ID: o.ID, Metadata: drawMetadata(t)},
		sale.Expire{ID: o.ID},
		sale.Extend{ID: o.ID, PayBy: m.now.Add(time.Hour)},
		sale.Cancel{ID: o.ID, EvenIfConfirmed: true, WriteOff: rapid.Bool().Draw(t, "write off")},
	))
}

// drawOperatorCommand generates a random operator command. After most of these commands, the sale still accepts orders.
// The generated start and end times are hours in the past or future, so the clock passes none of them during the test.
func drawOperatorCommand(t *rapid.T) sale.Command {
	inHours := func(hours time.Duration) *time.Time { return new(sale.Instant(time.Now().Add(hours * time.Hour))) }
	seldom := func(label string) *bool { return new(pick(t, label, false, false, false, true)) }
	sku := drawSKU(t)
	change := sale.StockChange{SKU: sku, Delta: pick[int64](t, "delta", -3, -1, 1, 4)}
	return pick[sale.Command](t, "control",
		sale.AdjustStock{Key: rand.Text(), StockChange: change},
		sale.AdjustStock{Key: rand.Text(), StockChange: sale.StockChange{Pool: "hall", Delta: change.Delta}},
		sale.SetStock{StockName: sale.StockName{SKU: sku}, Stock: 3 + change.Delta},
		sale.SetStock{StockName: sale.StockName{Pool: "hall"}, Stock: 3 + change.Delta},
		sale.ChangeItem{SKU: sku, Pools: new(drawPools(t))},
		sale.Configure{MaxLines: new(pick[int64](t, "lines", 3, 1)), BuyerMetadata: new(!*seldom("no metadata"))},
		sale.AddItem{Item: drawItem(t, "l")},
		sale.ChangeItem{SKU: sku, LimitPerBuyer: new(drawLimit(t)), Price: new(int64(100)), Paused: seldom("paused")},
		sale.Block{Buyer: drawBuyer(t), Blocked: *seldom("blocked")},
		sale.Configure{EarlyStartsAt: inHours(-5), EarlyScope: new("members")},
		sale.Configure{LimitPerBuyer: new(drawLimit(t)), Paused: seldom("paused")},
		sale.Configure{
			StartsAt: inHours(pick[time.Duration](t, "start", -3, -3, -3, 2)),
			EndsAt:   inHours(pick[time.Duration](t, "end", 4, 4, 4, -2)),
			Hidden:   new(rapid.Bool().Draw(t, "hidden")),
		},
	)
}

// drawWaitlist randomly chooses one of three settings for a sale: no waiting list, a waiting list without a draw, or a
// waiting list with a draw. The draw's time can be in the past or in the future.
func drawWaitlist(t *rapid.T, s *sale.Settings) {
	kind := pick(t, "waitlist", "none", "none", "waiting list", "draw")
	s.WaitingList = kind != "none"
	if kind == "draw" {
		s.DrawAt = s.StartsAt.Add(pick[time.Duration](t, "draw at", 1, 5) * time.Hour)
		s.LimitPerBuyer = 4
	}
}

func TestLuaAndGoGiveTheSameAnswersAndCounts(t *testing.T) {
	redis := rig.NewStores(t).Redis
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		g, err := gate.New(redis, rand.Text(), slog.Default())
		if err != nil {
			t.Fatal(err)
		}
		create := sale.Create{
			Settings: sale.Settings{
				Slug:          rig.Slug,
				Currency:      "EUR",
				StartsAt:      sale.Instant(time.Now().Add(-3 * time.Hour)),
				EndsAt:        sale.Instant(time.Now().Add(4 * time.Hour)),
				LimitPerBuyer: drawLimit(t),
				PaymentWindow: pick[int64](t, "window", 60, 60, 0),
				MaxLines:      pick[int64](t, "lines", 3, 2),
				BuyerMetadata: true,
			},
			Pools: []sale.Pool{
				{Name: "hall", Stock: pick[int64](t, "hall", 6, 3, 20)},
				{Name: "row", Stock: pick[int64](t, "row", 4, 1, 9)},
			},
			Items: []sale.Item{drawItem(t, "s"), drawItem(t, "m")},
		}
		drawWaitlist(t, &create.Settings)
		drawLimits(t, &create.Settings)
		m := newModel(t, g, create)
		for range 25 {
			switch pick(t, "step", "reserve", "reserve", "orders", "orders", "control", "cut", "serve") {
			case "reserve":
				request := rapid.Custom(func(t *rapid.T) sale.Request { return drawRequest(t, m.slug()) })
				batch := rapid.SliceOfN(request, 1, 5).Draw(t, "requests")
				for _, answer := range m.reserve(batch, pick(t, "backlog", 100, 100, 2)) {
					seen[answer]++
				}
			case "orders":
				m.now = m.now.Add(pick(t, "wait", 0, 2*time.Minute))
				seen[m.decideWithEscrow(drawOrderCommands(t, m)...)]++
				seen[m.decideWithEscrow(drawOrderCommands(t, m)...)]++
			case "control":
				seen[m.decideWithEscrow(drawOperatorCommand(t))]++
			case "cut": // remove all units that are free in the ledger, even if queued orders hold some of them
				change := sale.StockChange{SKU: "s", Delta: -max(1, m.set.Items["s"].Available())}
				if len(m.queued) > 0 {
					seen[m.decideWithEscrow(sale.AdjustStock{Key: rand.Text(), StockChange: change})]++
				}
			case "serve":
				m.serve()
			}
			m.compare()
		}
		m.recordAll()
		m.compare()
		m.rebuild()
		m.compare()
	})
	t.Log(seen)
	for _, answer := range []string{
		"reserved", "replay", "idempotency_key_reused", "sale_not_found", "sale_not_started", "sale_ended",
		"sale_paused", "forbidden", "item_not_found", "price_changed", "limit_reached", "busy",
		"sold_out in_stock", "sold_out held", "sold_out sold_out", "invalid_request", "reserved basket", "joined",
		"escrow for order", "escrow for cut", "escrow for set", "escrow for stop", "escrow refused",
		"limit_reached by phone", "limit_reached by card", "limit_reached by buyer", "unavailable",
	} {
		if seen[answer] == 0 {
			t.Errorf("no request got the answer %q, so the test does not cover that case", answer)
		}
	}
}
