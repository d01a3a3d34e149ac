package api_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

const orders = "POST /v1/sales/kicks/orders"

func wantTally(t *testing.T, replies []rig.Reply, want map[string]int) {
	t.Helper()
	if got := rig.Tally(replies); !maps.Equal(got, want) {
		t.Fatalf("got replies %v, want %v", got, want)
	}
}

// wantNearNow fails the test unless the text is a time within an hour of the present.
func wantNearNow(t *testing.T, what, text string) {
	t.Helper()
	at := rig.Must(time.Parse(time.RFC3339, text))(t)
	if time.Since(at).Abs() > time.Hour {
		t.Errorf("%s: got %s, want a time near the present", what, text)
	}
}

func threeSizes(s *wire.NewSale) {
	s.Items = []wire.NewItem{
		{SKU: "s", Price: 100, Stock: 9},
		{SKU: "m", Price: 200, Stock: 9, LimitPerBuyer: 1},
		{SKU: "l", Price: 300, Stock: 9},
	}
}

func TestAnAcceptedOrderIsRecordedInTheLedger(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Window(600))
	ann := shop.Buyer("ann")

	accepted := ann.Do(orders, `{"sku": "shoe", "quantity": 2}`, "Idempotency-Key: k").Is("202").Has(`{
		"sale": "kicks", "buyer": "ann", "sku": "shoe", "quantity": 2,
		"price_minor": 10000, "total_minor": 20000, "currency": "EUR",
		"status": "queued", "version": 1, "payments": []
	}`)
	id := accepted.Order().ID
	wantNearNow(t, "created_at", accepted.Order().CreatedAt)
	rig.Equal(t, "Cache-Control", accepted.Header.Get("Cache-Control"), "private, no-store")

	location := accepted.Header.Get("Location")
	recorded := ann.Get(location, "Prefer: wait=20").Is("200").Has(`{"status": "unpaid", "version": 2}`).Order()
	rig.Equal(t, "id", recorded.ID, id)
	wantNearNow(t, "pay_by", recorded.PayBy)

	const matchingRows = `SELECT COUNT(*) FROM orders
		WHERE id = ? AND buyer = 'ann' AND sku = 'shoe' AND quantity = 2 AND status = 'unpaid'`
	rig.Equal(t, "rows", shop.Count(matchingRows, string(id)), 1)
	want := wire.Item{SKU: "shoe", Name: "shoe", Price: 10000, Stock: 5, Available: 3, Unpaid: 2}
	rig.Same(t, "item", shop.Sale().Items[0], want)
}

func TestTheLastUnitIsSoldOnce(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	replies := rig.AtOnce(200, func(i int) rig.Reply { return shop.Order(fmt.Sprint("buyer-", i)) })
	wantTally(t, replies, map[string]int{"202": 1, "sold_out": 199})
	shop.AwaitEmptyBacklog()
	rig.Equal(t, "orders", shop.Count(`SELECT COUNT(*) FROM orders`), 1)
}

func TestFiftyRequestsWithDifferentKeysStayWithinTheLimit(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(10, rig.Limit(1))
	replies := rig.AtOnce(50, func(int) rig.Reply { return shop.Order("ann") })
	wantTally(t, replies, map[string]int{"202": 1, "limit_reached": 49})
	rig.Equal(t, "available", shop.AwaitEmptyBacklog().Items[0].Available, 9)
	rig.Equal(t, "orders", shop.Count(`SELECT COUNT(*) FROM orders`), 1)
}

func TestFiftyRequestsWithOneKeyCreateOneOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(10, rig.Limit(1))
	replies := rig.AtOnce(50, func(int) rig.Reply {
		return shop.Buyer("ann").Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k")
	})
	wantTally(t, replies, map[string]int{"202": 1, "200": 49})
	for _, reply := range replies {
		rig.Equal(t, "id", reply.Order().ID, replies[0].Order().ID)
	}
	rig.Equal(t, "available", shop.AwaitEmptyBacklog().Items[0].Available, 9)
}

func TestAnIdempotencyKeyIsUsedUpOnlyByAnAcceptedOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(2)
	ann := shop.Buyer("ann")
	tooMany := ann.Do(orders, `{"sku": "shoe", "quantity": 3}`, "Idempotency-Key: k")
	tooMany.Is("sold_out").Has(`{"availability": "in_stock"}`)
	ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("202")
	ann.Do(orders, `{"sku": "shoe", "quantity": 2}`, "Idempotency-Key: k").Is("idempotency_key_reused")
	shop.Buyer("bob").Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("202")
	shop.AwaitEmptyBacklog()
	ann.Do(orders, `{"sku": "shoe", "quantity": 1}`, "Idempotency-Key: k").Is("200").Has(`{"status": "confirmed"}`)
}

func TestLimitsCountOverTheSaleAndForEachItem(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, threeSizes, rig.Limit(2))
	order := func(buyer, key, sku string) rig.Reply {
		return shop.OrderWith(key, wire.NewOrder{Buyer: &buyer, SKU: sku})
	}
	order("ann", "1", "s").Is("202")
	order("ann", "2", "m").Is("202")
	order("ann", "3", "l").Is("limit_reached").Says("sale's limit")
	order("bob", "1", "m").Is("202")
	order("bob", "2", "m").Is("limit_reached").Says("item's limit")
	order("bob", "3", "xl").Is("item_not_found")
}

func TestBuyersAreComparedByteForByte(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(10, rig.Limit(1))
	for _, buyer := range []string{"ann", "Ann", "ann ", "ánn", "名前", `a'"\nn`} {
		rig.Equal(t, buyer, shop.Buy(buyer).Status, sale.Confirmed)
		rig.Equal(t, "rows of "+buyer, shop.Count(`SELECT COUNT(*) FROM orders WHERE buyer = ?`, buyer), 1)
	}
}

func TestTheMostExpensiveOrderHasAnExactTotal(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(sale.MaxStock, func(s *wire.NewSale) { s.Items[0].Price = sale.MaxPrice - 1 })
	o := shop.OrderWith("k", wire.NewOrder{Buyer: new("ann"), SKU: "shoe", Quantity: new(int64(9999))}).Order()
	rig.Equal(t, "total", shop.Await(o.ID, sale.Confirmed).Total, 999_899_999_990_001)
	rig.Equal(t, "available", shop.Available(), sale.MaxStock-9999)
}

func TestAnInvalidOrderIsRefusedWithItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	ann := shop.Buyer("ann")
	long := strings.Repeat("é", 128)
	for body, named := range map[string]string{
		`{"sku": "shoe", "quantity": 0}`:     "quantity",
		`{"sku": "shoe", "quantity": -1}`:    "quantity",
		`{"sku": "shoe", "quantity": 1.5}`:   "quantity",
		`{"sku": "shoe", "quantity": "2"}`:   "quantity",
		`{"sku": "shoe", "quantity": 10001}`: "quantity",

		`{"sku": "shoe", "quantity": 1, "Quantity": -5}`: "Quantity",
		`{"sku": "shoe", "quantity": 1, "quantity": 2}`:  "quantity",
		`{"sku": "shoe", "colour": "red"}`:               "colour",
		`{"sku": "shoe", "expected_price_minor": -1}`:    "expected_price_minor",

		`{"sku": 42}`:             "sku",
		`{}`:                      "sku",
		`{"sku": "a\tb"}`:         "sku",
		`{"sku": "` + long + `"}`: "sku",

		`[]`:       "object",
		`{"sku": `: "JSON",
		``:         "JSON",
	} {
		ann.Do(orders, body, "Idempotency-Key: k").Is("invalid_request").Says(named)
	}
	ann.Do(orders, `{"sku": "shoe"}`).Is("invalid_request").Says("Idempotency-Key")
	ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: "+long).Is("invalid_request").Says("Idempotency-Key")
	shop.Backend.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("invalid_request").Says("buyer")
	shop.Order(long).Is("invalid_request").Says("buyer")
	notJSON := ann.Do(orders, `sku=shoe`, "Idempotency-Key: k", "Content-Type: text/plain").Is("invalid_request")
	rig.Equal(t, "status", notJSON.Status, 415)
	ann.Do(orders, `{"sku": "shoe"}`+strings.Repeat(" ", 16<<10), "Idempotency-Key: k").Is("too_large")
	ann.Do("POST /v1/sales/nothing/orders", `{"sku": "shoe"}`, "Idempotency-Key: k").Is("sale_not_found")
	ann.Do("POST /v1/sales/No%7BSlug/orders", `{"sku": "shoe"}`, "Idempotency-Key: k").Is("sale_not_found")
	rig.Equal(t, "available", shop.Available(), 5)
}

func TestOrdersAreTakenOnlyWhileTheSaleIsOpen(t *testing.T) {
	t.Parallel()
	india := time.FixedZone("", 5*3600+1800)
	in := func(d time.Duration) string { return time.Now().Add(d).In(india).Format(time.RFC3339) }
	for want, change := range map[string]func(*wire.NewSale){
		"202": func(s *wire.NewSale) {
			s.StartsAt = in(-time.Minute)
			s.EndsAt = in(10 * time.Minute)
		},
		"sale_not_started": func(s *wire.NewSale) { s.StartsAt = in(10 * time.Minute) },
		"sale_ended":       func(s *wire.NewSale) { s.EndsAt = in(-time.Minute) },
		"sale_paused":      func(s *wire.NewSale) { s.Paused = true },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			shop := rig.NewShop(t)
			shop.Open(1, change)
			shop.Order("ann").Is(want)
		})
	}
}

func TestAFullBacklogReturnsBusyUntilAWorkerClearsIt(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker, func(c *app.Config) { c.Door.MaxQueued = 3 })
	shop.Open(10)
	replies := rig.AtOnce(5, func(int) rig.Reply { return shop.Order("ann") })
	wantTally(t, replies, map[string]int{"202": 3, "busy": 2})
	rig.Equal(t, "Retry-After", shop.Order("ann").Is("busy").Header.Get("Retry-After"), "1")
	rig.Equal(t, "queued", shop.Sale().Queued, 3)

	shop.Start().AwaitEmptyBacklog()
	shop.Order("ann").Is("202")
	shop.AwaitEmptyBacklog()
}

func TestALongPollEndsAtItsTimeoutOrWhenTheOrderIsRecorded(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(1)
	location := shop.Order("ann").Header.Get("Location")
	start := time.Now()
	shop.Backend.Get(location, "Prefer: respond-async, wait=1").Is("200").Has(`{"status": "queued"}`)
	rig.Equal(t, "the long poll waited", time.Since(start) >= time.Second, true)

	reply := make(chan rig.Reply)
	go func() { reply <- shop.Backend.Get(location, "Prefer: wait=20") }()
	shop.Start()
	(<-reply).Is("200").Has(`{"status": "confirmed"}`)
}
