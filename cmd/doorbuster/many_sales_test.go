package main

import (
	"strings"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

func TestManySalesAreManagedOnTheCommandLine(t *testing.T) {
	receiver := rig.NewReceiver(t)
	receiver.RefusedBuyer.Store(new("poison"))
	term := newTerminal(t, receiver.Option)
	term.Open(9)
	term.Open(9, rig.Named("other"))
	term.run(`sale edit kicks --limits [{"by":"phone","units":1}] --metadata {"seller":"acme"} --listed`, 0,
		"1 by phone", "acme")
	term.run("sale edit kicks --limits phone", exitUsage, "--limits must be JSON")
	term.run("sale edit kicks --sku shoe --regular-price 150 --image-url https://shop.example/a.jpg", 0)
	term.Anyone.Get("/v1/sales/kicks").Has(`{"items": [{"regular_price_minor": 15000}]}`)
	rig.HasJSON(
		t,
		term.run("sale list --json --metadata seller:acme --state open", 0),
		`{"sales": [{"slug": "kicks"}]}`,
	)
	next := decode[wire.Sales](t, term.run("sale list --json --limit 1", 0)).Next
	term.run("sale list --limit 1 --after "+next, 0, "kicks")

	bearer := strings.TrimSpace(term.run("token ann --identity phone=+49", 0))
	rig.Caller{T: t, URL: term.Backend.URL, Bearer: bearer}.Order(rig.Slug, "k", `{"sku": "shoe"}`).Is("202")
	term.OrderAs(rig.Slug, "bob", "phone", "+49").Is("limit_reached")

	term.run("buyer block bot other-bot", 0, "bot, other-bot")
	term.run("buyer unblock bot", 0)
	rig.Equal(t, "blocked buyers", term.run("buyer blocked", 0), "other-bot\n")

	term.Buy("poison")
	rig.Eventually(t, "the webhook fails", func() bool { return term.Sale().Webhook.Failures > 0 })
	term.run("sale show kicks", 0, "the receiver answered 400")
	term.run("sale skip-event kicks", 0, "has skipped the event")
}

func TestTheShopsSettingsAreEditedOnTheCommandLine(t *testing.T) {
	term := newTerminal(t)
	term.Open(9, rig.InShop)
	term.run(`sale edit kicks --shop {"ship_to":["FR"],"shipping_minor":700}`, 0)
	term.Admin.Get("/v1/sales/kicks").Has(`{"shop": {"ship_to": ["FR"], "shipping_minor": 700}}`)
	term.run("sale edit kicks --shop FR", exitUsage, "--shop must be JSON")
}
