package api_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestALongListOfOrdersIsCompleteAndInOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5000)
	var want []sale.OrderID
	check := func(list wire.Orders) {
		t.Helper()
		rig.Same(t, "the orders", wire.Each(list.Orders, func(o wire.Order) sale.OrderID { return o.ID }), want)
	}
	const path = "/v1/sales/kicks/orders?buyer=ann"
	for range 60 {
		want = append(want, shop.Buy("ann").ID)
		check(rig.Decode[wire.Orders](shop.Backend.Get(path)))
	}
	shop.EndAndClose()
	check(rig.Decode[wire.Orders](shop.Backend.Get(path)))
	shop.Backend.Do("HEAD "+path, "").Is("200")

	// An HTTP/1.0 client does not support chunked encoding.
	address := strings.TrimPrefix(shop.DirectURL, "http://")
	connection := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", address))(t)
	defer connection.Close()
	const request = "GET %s HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n"
	rig.Must(fmt.Fprintf(connection, request, path, shop.Backend.Bearer))(t)
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	rig.Check(t, err)
	defer response.Body.Close()
	rig.Same(t, "transfer encoding", response.TransferEncoding, nil)
	rig.Equal(t, "Cache-Control", response.Header.Get("Cache-Control"), "private, no-store")
	var list wire.Orders
	rig.Check(t, json.UnmarshalRead(response.Body, &list))
	check(list)
}

func TestBuyersWhoListTheirOrdersTogetherGetOnlyTheirOwnOrders(t *testing.T) {
	t.Parallel()
	const buyers = 40
	shop := rig.NewShop(t)
	shop.Open(5000)
	want := rig.AtOnce(buyers, func(buyer int) []sale.OrderID {
		ids := []sale.OrderID{}
		for range buyer % 4 {
			ids = append(ids, shop.Buy(fmt.Sprint("buyer-", buyer)).ID)
		}
		return ids
	})
	replies := rig.AtOnce(5*buyers, func(i int) rig.Reply {
		return shop.Buyer(fmt.Sprint("buyer-", i%buyers)).Get("/v1/sales/kicks/orders")
	})
	for i, reply := range replies {
		got := wire.Each(rig.Decode[wire.Orders](reply).Orders, func(o wire.Order) sale.OrderID { return o.ID })
		rig.Equal(t, "the buyer's orders", fmt.Sprint(got), fmt.Sprint(want[i%buyers]))
	}
}

func TestALongListCountsAsManyRequestsForTheRateLimit(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, func(c *app.Config) { c.Door.BuyerRate = 1 })
	shop.Open(5000)
	for range 21 {
		rig.AtOnce(50, func(int) rig.Reply { return shop.Order("ann").Is("202") })
	}
	const path = "/v1/sales/kicks/orders"
	rig.Equal(t, "orders", len(rig.Decode[wire.Orders](shop.Buyer("ann").Get(path)).Orders), 1050)
	refused := shop.Buyer("ann").Get(path).Is("rate_limited")
	if wait := rig.Must(time.ParseDuration(refused.Header.Get("Retry-After") + "s"))(t); wait < 10*time.Second {
		t.Errorf("the buyer must wait for only %v", wait)
	}
	shop.Buyer("bob").Get(path).Is("200")
	shop.Backend.Get(path + "?buyer=ann").Is("200")
}

func TestOneBuyerHasOnlyAFewLongPolls(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList)
	ann, bob := shop.Buy("ann"), shop.Buy("bob")
	poll := func(o wire.Order) rig.Reply {
		return shop.Buyer(o.Buyer).Get(fmt.Sprintf("/v1/orders/%s?after=%d", o.ID, o.Version), "Prefer: wait=12")
	}
	replies := make(chan rig.Reply, 21)
	for range 20 {
		go func() { replies <- poll(ann) }()
	}
	go func() { replies <- poll(bob) }()
	for range 12 {
		(<-replies).Has(`{"buyer": "ann", "status": "waiting"}`)
	}
	shop.SetStock(2).Is("200")
	for range 9 {
		(<-replies).Has(`{"status": "confirmed"}`)
	}
}

func TestInventedSlugsAreNotFoundAndRealSlugsAre(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	rig.AtOnce(50, func(i int) rig.Reply {
		slug := fmt.Sprint("invented-", i)
		for _, path := range []string{"", "/draw", "/draw/list", "/orders"} {
			shop.Buyer("ann").Get("/v1/sales/" + slug + path).Is("sale_not_found")
		}
		shop.Poll(sale.NewOrderID(slug, "ann", "k")).Is("order_not_found")
		shop.Act(sale.NewOrderID(slug, "ann", "k"), "cancel", "").Is("order_not_found")
		return shop.OrderFrom(slug, "ann").Is("sale_not_found")
	})

	// A slug that was unknown a moment ago works as soon as the sale exists.
	shop.Anyone.Get("/v1/sales/kicks").Is("sale_not_found")
	shop.Open(1)
	shop.Order("ann").Is("202")

	// A door that starts later finds the closed sale, although that sale has no gate.
	shop.EndAndClose()
	shop.WipeRedis()
	shop.Start(rig.NoWorker).Anyone.Get("/v1/sales/kicks").Has(`{"state": "closed"}`)
}
