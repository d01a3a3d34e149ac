package api_test

import (
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

const oddTexts = `{"=1+1": "a\tb\nc", "note": "<b>\"名前\"\\\u0000", "": "\n=\n"}`

func TestEveryRouteReturnsMetadataUnchanged(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Window(600))
	const with = `{"metadata": ` + oddTexts + `}`
	order := func(metadata string) rig.Reply {
		return shop.Backend.Order(rig.Slug, "k", `{"buyer": "ann", "sku": "shoe", "metadata": `+metadata+`}`)
	}
	id := shop.Recorded(order(oddTexts).Has(with)).ID
	shop.Pay(id, "a").Has(`{"order": ` + with + `}`)
	checkEverywhere := func() {
		t.Helper()
		order(oddTexts).Is("200").Has(with)
		order(`{"note": "another"}`).Is("idempotency_key_reused")
		order(`{}`).Is("idempotency_key_reused")
		shop.Poll(id).Has(with)
		shop.Admin.Get("/v1/orders?buyer=ann").Has(`{"orders": [` + with + `]}`)
		shop.Backend.Get("/v1/sales/kicks/events").
			Has(`{"events": [{"order": ` + with + `}, {"order": ` + with + `}]}`)
		rig.Equal(t, "audit", shop.Audit(), "")
	}
	checkEverywhere()
	shop.WipeRedis()
	shop.AwaitGateOpen()
	checkEverywhere()
	shop.EndAndClose()
	checkEverywhere()
	entries := shop.Count(`SELECT COUNT(*) FROM journal WHERE INSTR(body, ?)`, []byte("=1+1"))
	rig.Equal(t, "journal entries that contain the metadata", entries, 1)
}

func TestAnEventContainsTheMetadataFromWhenItHappened(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Window(600))
	order := wire.NewOrder{Buyer: new("ann"), SKU: "shoe", Metadata: wire.Texts{"street": new("Old St")}}
	id := shop.Recorded(shop.OrderWith("k", order)).ID
	replace := func(body string) rig.Reply { return shop.Backend.Do("PATCH /v1/orders/"+string(id), body) }
	shop.Pay(id, "a").Is("200")
	replace(`{"metadata": {"street": "New St"}}`).Has(`{"version": 4}`)
	replace(`{"metadata": {"street": "New St"}}`).Has(`{"version": 4}`)
	shop.Pay(id, "b").Is("200")
	replace(`{"metadata": {}}`).Is("200").Has(`{"metadata": null}`)
	shop.Pay(id, "c").Is("200")

	replace(`{}`).Is("invalid_request").Says("metadata")
	replace(`{"metadata": null}`).Is("invalid_request").Says("metadata")
	replace(`{"metadata": {"floor": 3}}`).Is("invalid_request").Says("metadata.floor")
	replace(`{"metadata": {"floor": null}}`).Is("invalid_request").Says("metadata.floor")

	const older, newer = `{"street":"Old St"}`, `{"street":"New St"}`
	got := wire.Each(shop.Events(), func(e wire.Event) sale.Metadata { return e.Order.Metadata })
	rig.Same(t, "the events' metadata", got, []sale.Metadata{older, older, newer, newer, "", ""})
	shop.OrderWith("k", order).Is("200").Has(`{"metadata": null}`)
	order.Metadata = nil
	shop.OrderWith("k", order).Is("idempotency_key_reused")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestABuyerSendsMetadataOnlyWhereTheSaleAllowsIt(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	ann := shop.Buyer("ann")
	const body = `{"sku": "shoe", "metadata": {"paid": "yes"}}`
	ann.Order(rig.Slug, "k", body).Is("forbidden").Says("buyer_metadata")
	shop.Change(`{"buyer_metadata": true}`).Is("200")
	id := ann.Order(rig.Slug, "k", body).Is("202").Order().ID
	ann.Do("PATCH /v1/orders/"+string(id), `{"metadata": {}}`).Is("forbidden")
}

func TestDamagedLinesAndMetadataAreRepairedFromTheJournal(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Hall(5), rig.Window(600))
	order := wire.NewOrder{Buyer: new("ann"), Lines: rig.Lines("1 adult, 1 child"), Metadata: wire.Texts{"a": new("b")}}
	id := shop.Recorded(shop.OrderWith("k", order)).ID
	paid := rig.Decode[wire.Paid](shop.Pay(id, "a")).Order
	for _, column := range []string{"basket", "metadata"} {
		shop.Exec(`UPDATE orders SET ` + column + ` = 'garbled'`)
		shop.Act(id, "cancel", `{"even_if_confirmed": true}`).Is("internal").Says(string(id))
		rig.Same(t, "its event", shop.Events()[1].Order, paid)
		shop.Admin.Do("POST /v1/sales/kicks/repair", "").Has(`{"problems": []}`)
	}
}
