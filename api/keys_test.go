package api_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func secretOf(name string) string { return strings.Repeat(name+"-", 12) + "==" }

func TestOldAndNewSecretsBothWorkAndKeyNamesAreLogged(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, func(c *app.Config) {
		c.AdminKeys = "robin=" + secretOf("robin") + ", kim = " + secretOf("kim") + ","
		c.ViewerKeys = "finance=" + secretOf("finance")
		c.Door.APIKeys = "warehouse=" + secretOf("warehouse")
		c.Door.JWTSecrets = "next=" + secretOf("next")
	})
	shop.Open(5, rig.Window(600))
	with := func(c rig.Caller, bearer string) rig.Caller {
		c.Bearer = bearer
		return c
	}
	claiming := rig.Caller{T: t, URL: strings.Replace(shop.Admin.URL, "//", "//robin:"+secretOf("kim")+"@", 1)}
	claiming.Do("PATCH /v1/sales/kicks", `{"title": "Kicks"}`).Is("200")
	finance := with(shop.Admin, secretOf("finance"))
	finance.Get("/v1/sales/kicks/log").Has(`{"log": [{"by": "operator kim"}, {"by": "operator"}]}`)
	finance.Do("PATCH /v1/sales/kicks", `{"paused": true}`).Is("forbidden")
	with(shop.Admin, secretOf("warehouse")).Get("/v1/sales").Is("unauthenticated")

	token := client.Signer{Secret: secretOf("next"), Lifetime: time.Hour}.Token("ann")
	o := shop.Recorded(with(shop.Anyone, token).Order(rig.Slug, "k", `{"sku": "shoe"}`))
	shop.Buyer("ann").Get("/v1/orders/" + string(o.ID)).Is("200")
	warehouse := with(shop.Anyone, secretOf("warehouse"))
	warehouse.Do("POST /v1/orders/"+string(o.ID)+"/payments", `{"reference": "a"}`).Is("200")
	history := rig.Decode[wire.History](shop.Admin.Get("/v1/orders/" + string(o.ID))).History
	rig.Equal(t, "who paid", history[1].By, "backend warehouse")
}

func TestAWebhookHasOneSignatureForEachSecret(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t) // this receiver knows only the second of the worker's two signing secrets
	var signatures atomic.Int64
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signatures.Store(int64(len(strings.Fields(r.Header.Get("Webhook-Signature")))))
		receiver.ServeHTTP(w, r)
	}))
	t.Cleanup(relay.Close)
	shop := rig.NewShop(t, func(c *app.Config) {
		c.Worker.WebhookURL = relay.URL
		c.Worker.WebhookSecret = "whsec_" + strings.Repeat("QUJD", 10) + " " + servers.WebhookSecret
	})
	shop.Open(1)
	shop.Buy("ann")
	rig.Eventually(t, "the event has arrived", func() bool { return len(receiver.Events()) == 1 })
	rig.Equal(t, "signatures", signatures.Load(), 2)
}

func TestAnInvalidKeyListFailsStartupWithoutShowingASecret(t *testing.T) {
	t.Parallel()
	for list, message := range map[string]string{
		secretOf("robin"): "entry 1 of DOORBUSTER_ADMIN_KEYS must have the form name=secret",
		"robin=short":     "at least 32 characters",
		"a=" + secretOf("robin") + ",a=" + secretOf("kim"):   "entry 2 of DOORBUSTER_ADMIN_KEYS has the same name",
		"a=" + secretOf("robin") + ",b=" + secretOf("robin"): "must differ from entry 1",
	} {
		stores := app.Stores{MySQLDSN: "unused", RedisURL: "unused", RedisMode: "single"}
		_, err := app.Start(t.Context(), app.Config{Stores: stores, Admin: app.Admin{AdminKeys: list}})
		rig.Contains(t, err.Error(), message)
		rig.Equal(t, "the error contains a secret", strings.Contains(err.Error(), "robin"), false)
	}
}
