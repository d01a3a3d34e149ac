package admin_test

import (
	"fmt"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestTheShopSettingIsValidated(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	for cause, change := range map[string]func(*wire.NewSale){
		"payment_window_seconds":          func(s *wire.NewSale) { s.PaymentWindow = 0 },
		"buyer_metadata":                  func(s *wire.NewSale) { s.BuyerMetadata = true },
		"only the identity email":         rig.Limits(wire.Limit{By: "card", Units: 1, Required: true}),
		"only by email, card and address": rig.Limits(wire.Limit{By: "phone", Units: 1}),
		`"UK"`:                            func(s *wire.NewSale) { s.Shop.ShipTo = []string{"UK"} },
		`"Germany"`:                       func(s *wire.NewSale) { s.Shop.ShipTo = []string{"Germany"} },
		`"EU"`:                            func(s *wire.NewSale) { s.Shop.ShipTo = []string{"EU"} },
		"Stripe":                          func(s *wire.NewSale) { s.Shop.ShipTo = []string{"KP"} },
		"at least one country":            func(s *wire.NewSale) { s.Shop.ShipTo = nil },
		"shop.shipping_minor":             func(s *wire.NewSale) { s.Shop.Shipping = -1 },
	} {
		shop.Admin.Do("POST /v1/sales", rig.JSON(rig.NewSale(1, rig.InShop, change))).Is("invalid_request").Says(cause)
	}
}

func TestTheDefaultLimitsOfTheShopFollowTheLimitPerBuyer(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	limits := func(units int) string {
		return fmt.Sprintf(`{"limits": [{"by": "email", "units": %d}, {"by": "card", "units": %[1]d}]}`, units)
	}
	shop.Open(5, rig.Window(600), rig.Limit(1))
	shop.Change(`{"shop": {"ship_to": ["de", "DE"]}, "expect": {"shop": null}}`).
		Has(limits(1)).
		Has(`{"shop": {"ship_to": ["DE"]}}`)
	shop.Change(`{"shop": {}, "expect": {"shop": null}}`).Is("changed_since")
	rig.Equal(t, "limits outside the shop", len(rig.Decode[wire.Sale](shop.Change(`{"shop": null}`)).Limits), 0)
	shop.Change(`{"shop": {}}`).Has(limits(1))

	shop.Buy("ann@example.com")
	shop.Change(`{"limit_per_buyer": 2}`).Has(limits(2))
	shop.Change(`{"shop": null}`).Is("wrong_status").Says("shop")
	definition := rig.Decode[wire.NewSale](shop.Admin.Get("/v1/sales/kicks/definition"))
	definition.Slug, definition.LimitPerBuyer = "copy", 3
	shop.Admin.Do("POST /v1/sales", rig.JSON(definition)).Is("201").Has(limits(3))
	shop.Admin.Do("POST /v1/sales", rig.JSON(definition)).Is("200")
	shop.Change(limits(5)).Is("200")
	shop.Change(`{"limit_per_buyer": 1}`).Has(limits(5))
	rig.Equal(t, "the audit", shop.Audit(), "")
}

func TestTheWarehousesFileHasOnlyConfirmedLinesAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.InShop)
	paid, unpaid := shop.Buy("ann@example.com"), shop.Buy("bob@example.com")
	shop.Pay(paid.ID, "card").Is("200")
	for o, metadata := range map[sale.OrderID]string{
		paid.ID:   `{"ship_name": "=cmd()", "ship_city": "Köln, Süd", "sku": "mine", "@gift": "yes"}`,
		unpaid.ID: `{"other": "x"}`,
	} {
		shop.Backend.Do("PATCH /v1/orders/"+string(o), `{"metadata": `+metadata+`}`).Is("200")
	}
	rig.Equal(t, "the file", shop.Admin.Get("/v1/sales/kicks/shipments.csv").Body,
		"\ufefforder_id,buyer,sku,item_name,quantity,ship_name,ship_line1,ship_line2,ship_postal_code,ship_city,"+
			"ship_state,ship_country,'@gift,metadata_sku\n"+
			string(paid.ID)+`,ann@example.com,shoe,Size 42,1,'=cmd(),,,,"Köln, Süd",,,yes,mine`+"\n")
}

func TestStaffPutASaleIntoTheShop(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(5, rig.Window(600), rig.Limit(1))
	d.open("#/sales/kicks", "Export shipments")
	d.press("[name=edit]")
	d.press("dialog [name=in_shop]")
	d.fill("dialog", "ship_to", "de, UK", "shipping_minor", "4,95")
	d.press("dialog [name=yes]")
	d.Await("dialog", "such as DE or GB")
	d.fill("dialog", "ship_to", "de, gb")
	d.CheckLayouts("shop-field")
	d.press("dialog [name=yes]")
	d.awaitDone("with shipping to DE, GB")
	shop.Admin.Get("/v1/sales/kicks").Has(`{"shop": {"ship_to": ["DE", "GB"], "shipping_minor": 495}}`)

	d.press("[name=edit]")
	d.press("dialog [name=in_shop]")
	d.press("dialog [name=yes]")
	rig.Eventually(t, "the sale has left the shop", func() bool { return shop.Sale().Shop == nil })
}
