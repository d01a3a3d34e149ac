package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

const phone, otherPhone = "+4930123456", "+4930999999"

func onePer(by string) wire.Limit { return wire.Limit{By: by, Units: 1} }

func withIdentities(shop *rig.Shop, buyer string, identities map[string]string) rig.Caller {
	caller := shop.Anyone
	caller.Bearer = client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour, Identities: identities}.Token(buyer)
	return caller
}

func payWith(shop *rig.Shop, id sale.OrderID, reference string, identities ...string) rig.Reply {
	payment := wire.NewPayment{Reference: reference, Identities: rig.Identities(identities...)}
	return shop.Act(id, "payments", rig.JSON(payment))
}

func TestAccountsThatShareAnIdentityShareItsLimit(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Window(600), rig.Limits(onePer("phone")))
	first := shop.Recorded(shop.OrderAs(rig.Slug, "ann", "phone", phone))
	shop.OrderAs(rig.Slug, "ann2", "phone", phone).Is("limit_reached").Says("1 by phone")
	asBuyer := withIdentities(shop, "ann3", map[string]string{"phone": phone}).Order(rig.Slug, "k", `{"sku": "shoe"}`)
	rig.Equal(t, "the buyer learns the limit", strings.Contains(asBuyer.Is("limit_reached").Body, "phone"), false)
	shop.ChangeLines(first, "2 shoe").Is("limit_reached")
	shop.Recorded(shop.OrderAs(rig.Slug, "bob", "phone", otherPhone))
	shop.Recorded(shop.OrderAs(rig.Slug, "cat"))

	shop.WipeRedis()
	shop.AwaitGateOpen()
	shop.OrderAs(rig.Slug, "ann2", "phone", phone).Is("limit_reached")

	shop.Act(first.ID, "cancel", "").Is("200")
	second := shop.Recorded(shop.OrderAs(rig.Slug, "ann2", "phone", phone))
	shop.Change(`{"limits": [{"by": "card", "units": 1}]}`).Is("wrong_status").Says("only the units")
	shop.Change(`{"limits": [{"by": "phone", "units": 2}]}`).Is("200")
	shop.ChangeLines(second, "2 shoe").Is("200")
	rig.Equal(t, "audit", shop.Audit(), "")

	shop.Exec(`UPDATE limit_counts SET units = units + 1`)
	rig.Contains(t, shop.Audit(), "limit")
}

func TestWaitingOrdersCountTowardsALimit(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.DrawIn(time.Hour/2), rig.Limits(wire.Limit{By: "phone", Units: 1, Required: true}))
	entry := shop.Recorded(shop.OrderAs(rig.Slug, "ann", "phone", phone))
	shop.OrderAs(rig.Slug, "ann2", "phone", phone).Is("limit_reached")
	shop.OrderAs(rig.Slug, "ann2").Is("forbidden").Says("phone")
	shop.Change(rig.DrawNow).Is("200")
	shop.Await(entry.ID, sale.Confirmed)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAPaymentPastALimitIsDueBackAndLeavesTheOrderUnpaid(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Window(600), rig.Limits(onePer("card")))
	ann, bob := shop.Buy("ann").ID, shop.Buy("bob").ID
	payWith(shop, ann, "a", "card", "fp_1").Has(`{"order": {"status": "confirmed"}}`)
	for range 2 {
		payWith(shop, bob, "b", "card", "fp_1").
			Has(
				`{"order": {"status": "unpaid"}, "payment": {"status": "refund_due", "reason": "limit",
					"due_minor": 10000}}`,
			)
	}
	rig.Contains(t, shop.Admin.Get("/v1/orders/"+string(bob)).Body, "1 by card")
	payWith(shop, bob, "c", "card", "fp_2").Has(`{"order": {"status": "confirmed"}}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestALatePaymentDoesNotPassALimit(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Window(1), rig.Limits(onePer("phone")))
	late := shop.Await(shop.OrderAs(rig.Slug, "ann", "phone", phone).Order().ID, sale.Expired)
	shop.Change(`{"payment_window_seconds": 600}`).Is("200")
	resume := shop.PauseQueue()
	queued := shop.OrderAs(rig.Slug, "ann2", "phone", phone).Is("202").Order()
	shop.Pay(late.ID, "a").Has(`{"payment": {"status": "refund_due"}}`)
	resume()
	shop.Await(queued.ID, sale.Unpaid)
	shop.Pay(late.ID, "again").Has(`{"payment": {"status": "refund_due", "reason": "limit"}}`)
	shop.Act(queued.ID, "cancel", "").Is("200")
	shop.Pay(late.ID, "b").Has(`{"order": {"status": "confirmed"}}`)
	shop.OrderAs(rig.Slug, "ann3", "phone", phone).Is("limit_reached")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestSalesOfASeriesShareOneCount(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	open := func(slug string, units int64, changes ...func(*wire.NewSale)) {
		limit := rig.Limits(wire.Limit{By: "buyer", Units: units, Series: "january"})
		shop.Open(1, append(changes, rig.Named(slug), limit)...)
	}
	status := func(slug, buyer string) string {
		o := shop.Recorded(shop.OrderFrom(slug, buyer))
		return strings.TrimSpace(fmt.Sprint(o.Status, " ", o.Reason))
	}
	open("trial", 1, func(s *wire.NewSale) { s.Rehearsal = true })
	open("first", 1)
	open(rig.Slug, 1)
	open("generous", 2)
	open("last", 2)
	rig.Equal(t, "in the rehearsal", status("trial", "ann"), "confirmed")
	rig.Equal(t, "in the first sale", status("first", "ann"), "confirmed")
	rig.Equal(t, "in the second sale", status(rig.Slug, "ann"), "failed limit_reached")
	rig.Eventually(t, "the unit is back on sale", func() bool { return shop.Available() == 1 })
	rig.Equal(t, "in a sale that allows two units", status("generous", "ann"), "confirmed")
	rig.Equal(t, "a third unit", status("last", "ann"), "failed limit_reached")

	shop.CloseSale("generous")
	shop.Admin.Do("DELETE /v1/sales/generous?confirm=generous", "").Is("204")
	rig.Equal(t, "after one sale was deleted", status(rig.Slug, "ann"), "failed limit_reached")
	shop.CloseSale("first")
	shop.Admin.Do("DELETE /v1/buyers/ann?closed_only=true", "").Is("200").Has(`{"orders": 1}`)
	rig.Equal(t, "after the buyer was erased too", status(rig.Slug, "ann"), "confirmed")
	for _, slug := range []string{"first", rig.Slug, "last"} {
		shop.Admin.Get("/v1/sales/" + slug + "/audit").Has(`{"problems": []}`)
	}
}

// Each phone orders once through each door in each sale. A sale allows one unit for a phone, and the series allows two.
func TestBuyersWhoRaceThroughSeveralDoorsAndSalesNeverPassALimit(t *testing.T) {
	t.Parallel()
	const sales, phones = 4, 12
	first := rig.NewShop(t, rig.NoWorker)
	doors := []*rig.Shop{first, first.Start(rig.NoWorker), first.Start(rig.NoWorker)}
	for i := range sales {
		limits := rig.Limits(onePer("phone"), wire.Limit{By: "phone", Units: 2, Series: "wave"})
		first.Open(1000, rig.Named(fmt.Sprint("deal-", i)), limits)
	}
	race := func(group string) []rig.Reply {
		return rig.AtOnce(len(doors)*sales*phones, func(i int) rig.Reply {
			door, slug := doors[i%len(doors)], fmt.Sprint("deal-", i/len(doors)%sales)
			number := fmt.Sprint(group, i/len(doors)/sales)
			return door.OrderAs(slug, fmt.Sprint(number, "/", i), "phone", number)
		})
	}

	// While no worker records orders, each gate accepts exactly one order for each phone.
	replies := race("early-")
	want := map[string]int{"202": sales * phones, "limit_reached": 2 * sales * phones}
	rig.Same(t, "answers", rig.Tally(replies), want)
	for range doors {
		first.Start()
	}

	// An order that fails on the limit of the series frees its phone at the gate. So while orders are being recorded,
	// a gate may accept a second order for a phone, and the number of 202s depends on timing.
	replies = append(replies, race("late-")...)
	confirmed := map[string]int{}
	for _, reply := range replies {
		if reply.Status != http.StatusAccepted {
			reply.Is("limit_reached")
			continue
		}
		o := first.Recorded(reply)
		if o.Status != sale.Confirmed {
			rig.Equal(t, "the order's end", fmt.Sprint(o.Status, " ", o.Reason), "failed limit_reached")
			continue
		}
		number, _, _ := strings.Cut(o.Buyer, "/")
		confirmed[number]++
		confirmed[number+" in "+o.Sale]++
		rig.Equal(t, "the units of one phone in one sale", confirmed[number+" in "+o.Sale], 1)
	}
	for i := range phones {
		rig.Equal(t, "the units of one phone, without workers", confirmed[fmt.Sprint("early-", i)], 2)
		rig.Equal(t, "the units of one phone, with workers", confirmed[fmt.Sprint("late-", i)], 2)
	}
}

func TestBadIdentitiesAndLimitsAreRefusedWithTheFieldsName(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Limits(onePer("phone")))
	shop.Open(9, rig.Named("plain"))
	id := string(shop.Buy("ann").ID)
	for _, identities := range []string{
		`{"phone": ""}`, `{"phone": null}`, `{"phone": 4930}`, `{"Phone": "1"}`, `{"buyer": "x"}`, `["1"]`,
		`{"a": "1", "b": "1", "c": "1", "d": "1", "e": "1", "f": "1"}`,
	} {
		shop.Backend.Order(rig.Slug, "k", `{"buyer": "bob", "sku": "shoe", "identities": `+identities+`}`).
			Is("invalid_request").Says("identities")
		shop.Backend.Do("POST /v1/orders/"+id+"/payments", `{"reference": "a", "identities": `+identities+`}`).
			Is("invalid_request").Says("identities")
	}
	shop.Buyer("bob").Order(rig.Slug, "k", `{"sku": "shoe", "identities": {"phone": "1"}}`).
		Is("forbidden").Says("identities")

	badClaim := withIdentities(shop, "bob", map[string]string{"Phone Number": phone})
	badClaim.Order(rig.Slug, "k", `{"sku": "shoe"}`).Is("invalid_request").Says("identities")
	badClaim.Order("plain", "k", `{"sku": "shoe"}`).Is("202")

	for field, limits := range map[string][]wire.Limit{
		"limits[0].by":     {onePer("Phone")},
		"limits[0].series": {onePer("buyer")},
		"limits[0].units":  {{By: "phone"}},
		"limits[1]":        {onePer("phone"), onePer("phone")},
		"limits has 6":     slices.Repeat([]wire.Limit{onePer("phone")}, 6),
	} {
		definition := rig.NewSale(1, rig.Named("bad"), rig.Limits(limits...))
		shop.Admin.Do("POST /v1/sales", rig.JSON(definition)).Is("invalid_request").Says(field)
	}
}

func TestALimitByIdentityNeedsTheSameSecretEverywhere(t *testing.T) {
	t.Parallel()
	secret := func(text string) rig.Option { return func(c *app.Config) { c.IdentitySecret = text } }
	definition := rig.JSON(rig.NewSale(1, rig.Named("other"), rig.Limits(onePer("phone"))))
	shop := rig.NewShop(t)
	without, other := shop.Start(secret("")), shop.Start(secret(strings.Repeat("x", 32)))
	without.Admin.Do("POST /v1/sales", definition).Is("invalid_request").Says("DOORBUSTER_IDENTITY_SECRET")
	inSeries := rig.Limits(wire.Limit{By: "phone", Units: 1, Series: "january"})
	shop.Open(9, inSeries)
	other.Admin.Do("POST /v1/sales", definition).Is("invalid_request").Says("DOORBUSTER_IDENTITY_SECRET", rig.Slug)
	without.OrderAs(rig.Slug, "ann", "phone", phone).Is("unavailable")
	other.OrderAs(rig.Slug, "ann", "phone", phone).Is("unavailable")
	if rig.Real() {
		shop.Launch(
			"api",
			"DOORBUSTER_IDENTITY_SECRET=",
		).AwaitOutput(
			"the secret with which the sale kicks was created",
		)
	}

	shop.EndAndClose()
	other.Admin.Do("POST /v1/sales", rig.JSON(rig.NewSale(1, rig.Named("next"), inSeries))).
		Is("invalid_request").Says("january")
	other.Admin.Do("POST /v1/sales", definition).Is("201")
}

func TestNoIdentityReachesAStoreOrALogAndErasureRemovesItsHash(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	const card = "fp_secret_card"
	shop := rig.NewStores(t).Run("serve", "DOORBUSTER_LOG_LEVEL=debug")
	shop.Open(9, rig.Window(600), rig.Limits(onePer("phone"), wire.Limit{By: "card", Units: 1, Series: "all"}))
	resume := shop.PauseQueue()
	ann := withIdentities(shop.Shop, "ann", map[string]string{"phone": phone})
	id := ann.Order(rig.Slug, "k", `{"sku": "shoe"}`).Is("202").Order().ID
	seen := shop.DumpDatabase() + shop.DumpRedis()
	resume()
	seen += payWith(shop.Shop, id, "a", "card", card).Is("200").Body
	seen += shop.OrderAs(rig.Slug, "bob", "phone", phone).Is("limit_reached").Body
	seen += shop.DumpDatabase() + shop.DumpRedis() + shop.Output()
	for _, value := range []string{phone[1:], card, servers.IdentitySecret} {
		rig.Equal(t, value+" is visible", strings.Contains(seen, value), false)
	}

	hashed := rig.Must(sale.NewIdentityKey(servers.IdentitySecret).Identify(rig.Identities("phone", phone)))(t)
	rig.Contains(t, seen, string(hashed.Identities))
	shop.EndAndClose()
	shop.Admin.Do("DELETE /v1/buyers/ann", "").Is("200")
	dump := shop.DumpDatabase() + shop.DumpRedis()
	rig.Equal(t, "the hash is still stored", strings.Contains(dump, string(hashed.Identities)), false)
	rig.Equal(t, "counters", shop.Count(`SELECT COUNT(*) FROM limit_counts`), 0)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestABuyerCanBeBlockedInAllPresentAndFutureSales(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList)
	waiting, next := shop.Join("bot", "1 shoe"), shop.Join("ann", "1 shoe")
	for _, buyer := range []string{"bot", "bot", "a%2Fb"} {
		shop.Admin.Do("PUT /v1/blocked/"+buyer, "").Is("204")
	}
	shop.Open(0, rig.Named("future"))
	rig.Eventually(
		t,
		"the block applies",
		func() bool { return shop.OrderFrom("future", "bot").Outcome() == "forbidden" },
	)
	shop.Start().Order("bot").Is("forbidden")
	shop.Restock(2).Is("200")
	shop.Await(next.ID, sale.Confirmed)
	shop.StillWaits(waiting.ID)
	shop.Admin.Get("/v1/orders/" + string(waiting.ID)).Has(`{"buyer_blocked": false, "buyer_blocked_everywhere": true}`)

	page := rig.Decode[wire.Blocked](shop.Admin.Get("/v1/blocked?limit=1").Has(`{"buyers": ["bot"]}`))
	shop.Admin.Get("/v1/blocked?limit=1&after=" + page.Next).Has(`{"buyers": ["a/b"], "next": null}`)
	shop.Admin.Do("DELETE /v1/blocked/bot", "").Is("204")
	shop.Await(waiting.ID, sale.Confirmed)
	rig.Eventually(t, "the block ends", func() bool { return shop.OrderFrom("future", "bot").Outcome() == "sold_out" })
	rig.Equal(t, "audit", shop.Audit(), "")
}
