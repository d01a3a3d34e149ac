package api_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

const drawPath = "/v1/sales/kicks/draw"

// The function "signed" returns a client with a buyer token. The token contains the given scope, and the claim
// "chances". That claim is the buyer's weight in a draw: a higher number makes the buyer more likely to win.
func signed(shop *rig.Shop, buyer, scope string, chances int64) rig.Caller {
	caller := shop.Anyone
	signer := client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour, Scope: scope, Chances: chances}
	caller.Bearer = signer.Token(buyer)
	return caller
}

func TestADrawSetsThePlacesAndLosersStayOnTheWaitingList(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(3, rig.DrawIn(time.Minute), rig.Window(600))
	before := rig.Decode[wire.Draw](shop.Anyone.Get(drawPath).Has(`{"secret": null, "lots": null}`))
	shop.Anyone.Get(drawPath + "/list").Is("not_drawn")
	var entered []wire.Order
	for i := range 10 {
		entered = append(entered, shop.Join(fmt.Sprint("buyer-", i), "1 shoe"))
	}
	shop.Poll(entered[0].ID).Has(`{"ahead": null, "place": null, "chances": 1}`)
	shop.StillWaits(entered[0].ID)

	shop.Change(rig.DrawNow).Is("200")
	drawn := shop.AwaitDraw()
	latecomer := shop.Join("latecomer", "1 shoe")
	rig.Equal(t, "commitment", drawn.Commitment, before.Commitment)
	byPlace := map[int32]wire.Order{}
	for _, o := range entered {
		i, _ := drawn.List.Index(rig.Must(sale.ParseLot(o.Lot))(t))
		byPlace[drawn.Places[i]] = o
		rig.Equal(t, "place", shop.Poll(o.ID).Order().Place, int64(drawn.Places[i]))
	}
	for place := range int32(3) {
		shop.Await(byPlace[place+1].ID, sale.Unpaid)
	}
	shop.Poll(byPlace[5].ID).Has(`{"status": "waiting", "ahead": 1}`)
	shop.Poll(latecomer.ID).Has(`{"status": "waiting", "ahead": 7, "place": null}`)
	cancel(shop, byPlace[1])
	shop.Await(byPlace[4].ID, sale.Unpaid)
	rig.Equal(t, "events", len(shop.Events()), 11+4+1)
	shop.Change(`{"draw_at": "2099-01-01T00:00:00Z"}`).Is("wrong_status").Says("draw_at has passed")
	rig.Equal(t, "audit", shop.Audit(), "")

	for place := range int32(3) {
		shop.Pay(byPlace[place+2].ID, "ch").Is("200")
	}
	shop.EndAndClose()
	rig.Same(t, "the draw of a closed sale", shop.AwaitDraw(), drawn)
	rig.Contains(t, shop.Anyone.Get(drawPath+"/list").Header.Get("Cache-Control"), "public")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestTheDrawListIsNotChunkedForHTTP10(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.DrawIn(time.Minute))
	shop.Join("ann", "1 shoe")
	shop.Change(rig.DrawNow).Is("200")
	shop.AwaitDraw()

	address := strings.TrimPrefix(shop.Anyone.URL, "http://")
	connection := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", address))(t)
	defer connection.Close()
	rig.Must(io.WriteString(connection, "GET "+drawPath+"/list HTTP/1.0\r\n\r\n"))(t)
	_, body, _ := strings.Cut(string(rig.Must(io.ReadAll(connection))(t)), "\r\n\r\n")
	rig.Equal(t, "the list", body, shop.Anyone.Get(drawPath+"/list").Is("200").Body)
}

func TestABuyerHasOneLotWithTheMostChancesOfAnyWaitingOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Limit(2), rig.DrawIn(time.Minute))
	const shoe = `{"sku": "shoe"}`
	withdrawn := shop.Recorded(signed(shop, "ann", "", 50).Order(rig.Slug, "1", shoe))
	cancel(shop, withdrawn)
	again := shop.Recorded(shop.Buyer("ann").Order(rig.Slug, "2", shoe))
	twice := shop.Recorded(shop.Backend.Order(rig.Slug, "3", `{"buyer": "ann", "sku": "shoe", "chances": 3}`))
	rig.Same(t, "lots", []string{again.Lot, twice.Lot}, []string{withdrawn.Lot, withdrawn.Lot})
	cancel(shop, shop.Join("gone", "1 shoe"))

	shop.Change(rig.DrawNow).Is("200")
	shop.AwaitDraw()
	rig.Equal(t, "list", shop.Anyone.Get(drawPath+"/list").Body, withdrawn.Lot+" 3\n")
	shop.Await(again.ID, sale.Confirmed)
	shop.Poll(twice.ID).Has(`{"status": "waiting", "place": 1}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestADrawIncludesAllTimelyEntriesEvenIfWorkersWereDown(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(1, rig.DrawIn(time.Minute))
	for i := range 20 {
		shop.Order(fmt.Sprint("buyer-", i)).Is("202")
	}
	shop.Change(rig.DrawNow).Is("200")
	late := shop.Order("late").Is("202").Order()
	rig.Eventually(t, "the draw shows as overdue", func() bool {
		return shop.Metric("doorbuster_draw_overdue_seconds") > 0
	})
	rig.Equal(t, "lots", len(shop.Start().AwaitDraw().List), 20)
	shop.Await(late.ID, sale.Waiting)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestEarlyAndLateDrawEntriesWinEquallyOften(t *testing.T) {
	t.Parallel()
	const each, units = 150, 100
	shop := rig.NewShop(t)
	shop.Open(units, rig.DrawIn(30*time.Minute))
	for _, group := range []string{"early", "late"} {
		replies := rig.AtOnce(each, func(i int) rig.Reply { return shop.Order(fmt.Sprint(group, i)) })
		rig.Equal(t, "entered", rig.Tally(replies)["202"], each)
	}
	shop.Change(rig.DrawNow).Is("200")
	rig.Eventually(t, "all are served", func() bool { return shop.Sale().Totals.Confirmed == units })
	// Half of the buyers (with IDs that start with "early") ordered before the other half. In a fair draw, the early
	// buyers win 50 of the 100 units on average, with a standard deviation of 4.1. A result outside the range 29 to 71
	// happens only once in millions of fair draws.
	if early := shop.Count(`SELECT COUNT(*) FROM orders WHERE buyer < 'f'`); early < 29 || early > 71 {
		t.Errorf("the early half has %d of the %d units", early, units)
	}
}

func TestTheSecretIsNotExposedBeforeTheDraw(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.DrawIn(time.Minute))
	shop.Join("ann", "1 shoe")
	var secret, lotKey []byte
	rig.Check(t, shop.DB.QueryRowContext(t.Context(), `SELECT secret, lot_key FROM draw_keys`).Scan(&secret, &lotKey))
	responses := func() (all string) {
		for _, path := range []string{"", "/kicks", "/kicks/log", "/kicks/orders.csv"} {
			all += shop.Admin.Get("/v1/sales" + path).Is("200").Body
		}
		for _, path := range []string{"", "/kicks", "/kicks/draw", "/kicks/events"} {
			all += shop.Backend.Get("/v1/sales" + path).Is("200").Body
		}
		return all
	}
	seen := responses() + shop.DumpRedis()
	rig.Equal(t, "the secret is exposed in hex", strings.Contains(seen, hex.EncodeToString(secret)), false)
	rig.Equal(t, "the secret is exposed as raw bytes", strings.Contains(seen, string(secret)), false)

	shop.Change(rig.DrawNow).Is("200")
	rig.Equal(t, "the published secret", shop.AwaitDraw().Secret, hex.EncodeToString(secret))
	rig.Equal(t, "the lot key is exposed", strings.Contains(responses(), hex.EncodeToString(lotKey)), false)
}

func TestEndingASaleVoidsADrawThatIsNotDue(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.DrawIn(time.Minute))
	o := shop.Join("ann", "1 shoe")
	shop.EndAndClose()
	shop.Poll(o.ID).Has(`{"status": "failed", "reason": "sale_ended"}`)
	shop.Anyone.Get(drawPath).Is("200").Has(`{"secret": null}`)
	rig.Equal(t, "state", shop.Sale().Draw.State, "void")
}

func TestErrorsForInvalidDrawsNameTheField(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	create := func(changes ...func(*wire.NewSale)) rig.Reply {
		return shop.Admin.Do("POST /v1/sales", rig.JSON(rig.NewSale(1, changes...)))
	}
	create(rig.DrawIn(2*time.Hour)).Is("invalid_request").Says("draw_at", "before ends_at")
	create(rig.DrawIn(-2*time.Hour)).Is("invalid_request").Says("draw_at", "after starts_at")
	create(rig.DrawIn(time.Minute), rig.Limit(0)).Is("invalid_request").Says("draw_at", "limit_per_buyer")
	create(rig.Limit(1)).Is("201")
	shop.Anyone.Get(drawPath).Is("draw_not_found")

	soon := `{"draw_at": "` + wire.Time(time.Now().Add(time.Minute)) + `"}`
	shop.Change(soon).Is("200").Has(`{"waiting_list": true}`)
	shop.Change(`{"limit_per_buyer": 0}`).Is("invalid_request").Says("limit_per_buyer")
	shop.Change(`{"waiting_list": false}`).Is("invalid_request").Says("waiting_list")
	shop.AwaitGateOpen()
	for _, field := range []string{`"chances": 100`, `"early": true`} {
		shop.Buyer("ann").Order(rig.Slug, "k", `{"sku": "shoe", `+field+`}`).Is("forbidden").Says("chances", "early")
	}
	signed(shop, "ann", "", 101).Order(rig.Slug, "k", `{"sku": "shoe"}`).Is("invalid_request").Says("chances")
	shop.Backend.Order(rig.Slug, "k", `{"buyer": "ann", "sku": "shoe", "chances": 0}`).Is("invalid_request")
	// After a sale has accepted an order, an operator cannot remove the sale's draw. This rule applies even if the
	// order is not yet recorded in the ledger.
	shop.Order("ann").Is("202")
	shop.Change(`{"draw_at": null}`).Is("wrong_status").Says("never had an order")
}

func TestMembersBuyEarlyWithinTheSameStockAndLimits(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(3, rig.Limit(1), func(s *wire.NewSale) {
		s.StartsAt = wire.Time(time.Now().Add(30 * time.Minute))
		s.EarlyStartsAt = wire.Time(time.Now().Add(20 * time.Minute))
		s.EarlyScope = "member"
	})
	const shoe = `{"sku": "shoe"}`
	member := signed(shop, "ann", "shop member", 0)
	member.Order(rig.Slug, "1", shoe).Is("sale_not_started")
	shop.Change(`{"early_starts_at": "2020-01-01T00:00:00Z"}`).Is("200")
	signed(shop, "bob", "members", 0).Order(rig.Slug, "1", shoe).Is("sale_not_started")
	shop.Order("bob").Is("sale_not_started")
	member.Order(rig.Slug, "1", shoe).Is("202")
	shop.Backend.Order(rig.Slug, "1", `{"buyer": "cat", "sku": "shoe", "early": true}`).Is("202")

	shop.Change(`{"hidden": true}`).Is("200")
	shop.Buyer("bob").Get("/v1/sales/kicks").Is("sale_not_found")
	page := member.Get("/v1/sales/kicks").Is("200").Has(`{"early_starts_at": "2020-01-01T00:00:00.000Z"}`)
	rig.Equal(t, "Cache-Control", page.Header.Get("Cache-Control"), "private, no-store")

	shop.Change(`{"starts_at": "2021-01-01T00:00:00Z"}`).Is("200")
	member.Order(rig.Slug, "2", shoe).Is("limit_reached")
	shop.Order("bob").Is("202")
	shop.Order("dan").Is("sold_out")
}
