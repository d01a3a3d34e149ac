package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestAReceiverThatWasDownGetsEveryEventInOrder(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	receiver.Status.Store(http.StatusFound)
	shop := rig.NewShop(t, receiver.Option)
	shop.Start(receiver.Option)
	shop.Open(1000)
	orderAsCrowd(shop, 500)
	id := shop.Buy("ann").ID
	shop.EndAndClose()
	rig.Eventually(t, "the receiver has refused a webhook", func() bool { return receiver.Requests.Load() > 0 })
	rig.Equal(t, "the attempts are spaced out", receiver.Requests.Load() < 8, true)

	receiver.Status.Store(http.StatusOK)
	delivered := func() bool { return shop.Count(`SELECT delivered FROM sales`) == 1 }
	rig.Eventually(t, "all events are delivered", delivered)
	rig.Equal(t, "events", len(receiver.Events()), 501)
	shop.Act(id, "cancel", `{"even_if_confirmed": true}`).Is("200")
	rig.Eventually(t, "a closed sale's change is delivered", delivered)
	rig.Equal(t, "the webhooks", rig.JSON(receiver.Events()), rig.JSON(shop.Events()))

	stored := shop.Connect().Store
	undelivered := rig.Must(stored.Ledger.Undelivered(t.Context()))(t)
	rig.Equal(t, "sales with events to deliver", len(undelivered), 0)
	live := rig.Must(stored.Ledger.LiveSales(t.Context()))(t)
	rig.Equal(t, "live sales", len(live), 0)
}

func TestAnOrderWithTheMostPaymentsStillFitsAWebhook(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	shop := rig.NewShop(t, receiver.Option)
	shop.Open(1)
	id := shop.Buy("ann").ID
	for i := range sale.MaxPayments {
		shop.Pay(id, fmt.Sprint(i, strings.Repeat(`"`, 250))).Is("200")
	}
	shop.Pay(id, "one more").Is("too_many_payments").Says("100")
	rig.Eventually(t, "all events have arrived", func() bool { return len(receiver.Events()) == 101 })
	rig.Contains(t, receiver.Events()[100].Payment.Reference, "99")
}

func TestAWebhookRetryIsIdenticalEvenAfterNewEvents(t *testing.T) {
	t.Parallel()
	requests := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.Header.Get("Webhook-Id") + string(body)
		w.WriteHeader(http.StatusInternalServerError)
	}))
	t.Cleanup(receiver.Close)
	shop := rig.NewShop(t, (&rig.Receiver{URL: receiver.URL}).Option)
	shop.Open(5)
	shop.Buy("ann")
	first := <-requests
	shop.Buy("bob")
	for range len(requests) + 1 {
		rig.Equal(t, "the retry", <-requests, first)
	}
}
