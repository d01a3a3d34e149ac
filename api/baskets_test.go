package api_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestABasketHoldsAllOfItsUnitsOrNone(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(10, rig.Hall(3), rig.Window(600))
	shop.OrderBasket("ann", "2 adult, 2 child").Is("sold_out").Has(`{"sku": "child", "availability": "in_stock"}`)
	rig.Equal(t, "seats", shop.Seats(), wire.Pool{Name: "hall", Stock: 3, Available: 3})

	const basket = `{"sku": null, "price_minor": null, "quantity": 4, "total_minor": 14500, "lines": [
		{"sku": "programme", "quantity": 1, "price_minor": 500}, {"sku": "adult", "quantity": 2, "price_minor": 6000},
		{"sku": "child", "quantity": 1, "price_minor": 2000}]}`
	o := shop.Recorded(shop.OrderBasket("ann", "1 programme, 2 adult, 1 child").Has(basket))
	shop.Poll(o.ID).Has(basket)
	shop.Admin.Get("/v1/orders/" + string(o.ID)).Has(basket)
	rig.Same(t, "the event's order", shop.Events()[0].Order, o)
	rig.Equal(t, "seats", shop.Seats(), wire.Pool{Name: "hall", Stock: 3, Unpaid: 3})
	rig.Equal(t, "the quantity in the order's row", shop.Count(`SELECT quantity FROM orders WHERE sku = ''`), 4)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAnOrderOfOneItemIsOneLine(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(2)
	const single = `{"sku": "shoe", "price_minor": 10000, "metadata": null,
		"lines": [{"sku": "shoe", "quantity": 1, "price_minor": 10000}]}`
	shop.OrderWith("k", wire.NewOrder{Buyer: new("ann"), SKU: "shoe"}).Is("202").Has(single)
	shop.OrderWith("k", wire.NewOrder{Buyer: new("ann"), Lines: rig.Lines("1 shoe")}).Is("200").Has(single)
	shop.OrderBasket("bob", "1 shoe").Is("202").Has(single)
	shop.Order("cat").Is("sold_out").Has(`{"sku": null}`)
	shop.OrderBasket("cat", "1 shoe, 1 sock").Is("invalid_request").Says("lines", "max_lines")
}

func TestAdultsAndChildrenShareTheLastSeatsThroughTwoDoors(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	doors := []*rig.Shop{shop, shop.Start()}
	shop.Open(100, rig.Hall(50))
	replies := rig.AtOnce(160, func(i int) rig.Reply {
		return doors[i%2].OrderBasket(fmt.Sprint(i), []string{"1 adult", "1 child"}[i/2%2])
	})
	rig.Same(t, "replies", rig.Tally(replies), map[string]int{"202": 50, "sold_out": 110})
	rig.Equal(t, "seats", shop.AwaitEmptyBacklog().Pools[0], wire.Pool{Name: "hall", Stock: 50, Confirmed: 50})
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestOneOfTwoCompetingBasketsGetsBothItems(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	doors := []*rig.Shop{shop, shop.Start()}
	shop.Open(1, rig.Hall(5))
	baskets := []string{"1 adult, 1 child", "1 child, 1 adult"}
	replies := rig.AtOnce(2, func(i int) rig.Reply { return doors[i].OrderBasket(fmt.Sprint(i), baskets[i]) })
	rig.Same(t, "replies", rig.Tally(replies), map[string]int{"202": 1, "sold_out": 1})
	rig.Equal(t, "seats", shop.AwaitEmptyBacklog().Pools[0].Confirmed, 2)
}

func TestItemsOutsideASoldOutPoolStillSell(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(2), rig.Window(600), func(s *wire.NewSale) { s.ShowStock = true })
	page := func() rig.Reply { return shop.Anyone.Get("/v1/sales/kicks") }
	page().Has(`{"max_lines": 3, "items": [{"available": 2}, {"available": 2}, {"available": 9}]}`)

	o := shop.BuyBasket("ann", "2 adult")
	page().Has(`{"items": [{"availability": "held"}, {"availability": "held"}, {"availability": "in_stock"}]}`)
	shop.OrderBasket("bob", "1 child").Is("sold_out").Has(`{"availability": "held"}`)
	shop.Pay(o.ID, "a").Is("200")
	page().Has(`{"items": [{"availability": "sold_out"}, {"available": 0}, {"available": 9}]}`)
	shop.OrderBasket("bob", "1 programme, 1 child").Is("sold_out").Has(`{"sku": "child", "availability": "sold_out"}`)
	shop.OrderBasket("bob", "1 programme").Is("202")

	shop.AwaitEmptyBacklog()
	shop.WipeRedis()
	shop.AwaitGateOpen()
	shop.OrderBasket("bob", "1 child").Is("sold_out")
	rig.Equal(t, "audit after a rebuild", shop.Audit(), "")
}

func TestARefusalOfABasketNamesItsLine(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(9), rig.Limit(4), func(s *wire.NewSale) {
		s.Items[1].LimitPerBuyer = 2
		s.Items[2].Paused = true
	})
	shop.OrderBasket("ann", "1 adult, 1 dog").Is("item_not_found").Has(`{"sku": "dog"}`).Says("dog")
	shop.OrderBasket("ann", "1 adult, 1 programme").Is("sale_paused").Has(`{"sku": "programme"}`)
	shop.OrderBasket("ann", "1 adult, 3 child").Is("limit_reached").Has(`{"sku": "child"}`)
	shop.OrderBasket("ann", "3 adult, 2 child").Is("limit_reached").Says("sale's limit")
	const priced = `{"buyer": "ann", "lines": [{"sku": "adult"}, {"sku": "child", "expected_price_minor": %d}]}`
	shop.Backend.Order(rig.Slug, "k", fmt.Sprintf(priced, 1)).Is("price_changed").Has(`{"sku": "child"}`).Says("2000")
	rig.Equal(t, "seats", shop.Seats().Available, 9)

	shop.Backend.Order(rig.Slug, "k", fmt.Sprintf(priced, 2000)).Is("202")
	shop.OrderBasket("ann", "2 child").Is("limit_reached")
	shop.OrderWith("k", wire.NewOrder{Buyer: new("ann"), Lines: rig.Lines("1 child, 1 adult")}).Is("200")
	shop.OrderWith("k", wire.NewOrder{Buyer: new("ann"), Lines: rig.Lines("1 child")}).Is("idempotency_key_reused")
}

func TestExpiryLatePaymentAndWriteOffApplyToTheWholeBasket(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(4), rig.Window(1))
	first := shop.BuyBasket("ann", "1 adult, 1 child").ID
	second := shop.BuyBasket("bob", "1 adult, 1 child").ID
	shop.Await(first, sale.Expired)
	shop.Await(second, sale.Expired)
	shop.Change(`{"payment_window_seconds": 0}`).Is("200")
	shop.BuyBasket("cat", "1 adult")

	shop.Pay(first, "a").Has(`{"order": {"status": "confirmed"}}`)
	shop.Pay(second, "b").Has(`{"payment": {"status": "refund_due", "reason": "late"}}`)
	rig.Equal(t, "seats", shop.Seats().Available, 1)

	shop.Act(first, "cancel", `{"even_if_confirmed": true, "restock": false}`).Is("200")
	shop.Admin.Get("/v1/sales/kicks").Has(`{"items": [{"stock": 8}, {"stock": 8}, {"stock": 9}],
		"pools": [{"stock": 2, "available": 1, "confirmed": 1}]}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestErrorsForInvalidLinesAndMetadataNameTheField(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(9))
	manyKeys := wire.Texts{}
	for i := range sale.MaxMetadataKeys + 1 {
		manyKeys[fmt.Sprint(i)] = new("")
	}
	tooMany := rig.JSON(rig.Lines(strings.Repeat("1 a, ", sale.MaxLines) + "1 a"))
	for fields, cause := range map[string]string{
		`"lines": []`:                             "lines must list 1 to 20",
		`"lines": ` + tooMany:                     "lines must list 1 to 20",
		`"lines": "adult"`:                        "lines must be a list",
		`"lines": [{}]`:                           "lines[0].sku is required",
		`"lines": [{"sku": "adult", "qty": 1}]`:   "lines[0].qty is not a field",
		`"sku": "a", "lines": [{"sku": "adult"}]`: "lines cannot be sent together with sku",
		`"quantity": 2, "lines": [{"sku": "a"}]`:  "lines cannot be sent together with sku",

		`"lines": ` + rig.JSON(rig.Lines("1 adult, 0 child")):       "lines[1].quantity",
		`"lines": ` + rig.JSON(rig.Lines("1 adult, 2 adult")):       "lines[1].sku repeats lines[0].sku",
		`"lines": ` + rig.JSON(rig.Lines("10000 adult, 1 child")):   "lines have a total quantity of 10001",
		`"lines": ` + rig.JSON(rig.Lines("1 a, 1 b, 1 c, 1 child")): "max_lines",

		`"sku": "adult", "metadata": {"size": 42}`:   "metadata.size must be a string",
		`"sku": "adult", "metadata": {"size": null}`: "metadata.size must be a string",
		`"sku": "adult", "metadata": ["a"]`:          "metadata must be an object",

		`"sku": "adult", "metadata": ` + rig.JSON(manyKeys):                     "metadata has 21 keys",
		`"sku": "adult", "metadata": {"a": "` + strings.Repeat("é", 512) + `"}`: "metadata has 1025 bytes",
	} {
		shop.Backend.Order(rig.Slug, "k", `{"buyer": "ann", `+fields+`}`).Is("invalid_request").Says(cause)
	}
	rig.Equal(t, "seats", shop.Seats().Available, 9)
}

// largestSale configures a sale so that a test can place the largest possible order. The sale gets as many items as one
// order can contain. Each price is just below the maximum. Each SKU is long and consists mostly of double quotes, which
// JSON must escape.
func largestSale(s *wire.NewSale) {
	s.MaxLines = new(int64(sale.MaxLines))
	s.Items = nil
	for i := range sale.MaxLines {
		sku := strings.Repeat(`"`, sale.MaxText-2) + fmt.Sprintf("%02d", i)
		s.Items = append(s.Items, wire.NewItem{SKU: sku, Price: sale.MaxPrice - 1, Stock: sale.MaxStock})
	}
}

func largestOrder(s wire.Sale, buyer string) wire.NewOrder {
	order := wire.NewOrder{Buyer: &buyer, Metadata: wire.Texts{"k": new(strings.Repeat("\x01", 1023))}}
	for _, item := range s.Items {
		order.Lines = append(order.Lines, wire.NewLine{SKU: item.SKU, Quantity: new(int64(500))})
	}
	return order
}

func TestTheLargestOrderHasAnExactTotalAndFitsAWebhook(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	shop := rig.NewShop(t, receiver.Option)
	order := largestOrder(shop.Open(0, largestSale), "ann")
	metadata := order.Metadata
	order.Metadata = nil // with both the lines and the metadata, the request body would be too large
	o := shop.Recorded(shop.OrderWith("k", order))
	rig.Equal(t, "total", o.Total, 999_999_999_990_000)
	shop.Backend.Do("PATCH /v1/orders/"+string(o.ID), rig.JSON(wire.MetadataChange{Metadata: metadata})).Is("200")
	for i := range sale.MaxPayments {
		shop.Pay(o.ID, strings.Repeat(`"`, 250)+fmt.Sprint(i)).Is("200")
	}
	rig.Eventually(t, "every event has arrived", func() bool { return len(receiver.Events()) == 2+sale.MaxPayments })
	last := receiver.Events()[1+sale.MaxPayments].Order
	rig.Same(t, "its lines", last.Lines, o.Lines)
	rig.Equal(t, "its metadata", last.Metadata, rig.Must(metadata.Metadata())(t))
}

// This test does not run in parallel. The test places 20 MB of orders, which keeps a CPU core busy for seconds when the
// race detector is on.
func TestABacklogOfTheLargestOrdersIsRecorded(t *testing.T) {
	rig.NeedServers(t)
	shop := rig.NewShop(t, rig.NoWorker)
	s := shop.Open(0, largestSale)
	const buyers, each = 50, 20
	rig.AtOnce(buyers, func(i int) bool {
		order := largestOrder(s, fmt.Sprint(i))
		order.Metadata = wire.Texts{"k": new(strings.Repeat(`"`, 1023))}
		for key := range each {
			shop.OrderWith(fmt.Sprint(key), order).Is("202")
		}
		return true
	})
	shop.Start()
	rig.Equal(t, "confirmed", shop.AwaitEmptyBacklog().Totals.Confirmed, buyers*each)
	const mostAtOnce = `SELECT MAX(n) FROM (SELECT SUM(created) AS n FROM journal GROUP BY at) AS transactions`
	if most := shop.Count(mostAtOnce); most > 200 {
		t.Errorf("one transaction recorded %d orders, want at most 200", most)
	}
	rig.Equal(t, "journal entries over 300 KB",
		shop.Count(`SELECT COUNT(*) FROM journal WHERE LENGTH(body) > 300000`), 0)
	rig.Equal(t, "audit", shop.Audit(), "")
}
