package worker_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
	"doorbuster/worker"
	"doorbuster/worker/webhook"
)

func eventsOf(receiver *rig.Receiver, id sale.OrderID) (events []wire.Event) {
	for _, e := range receiver.Events() {
		if e.Order.ID == id {
			events = append(events, e)
		}
	}
	return events
}

func TestAServedOrderGetsAFullPaymentWindowAfterItsEventIsDelivered(t *testing.T) {
	t.Parallel()
	const window = 6 * time.Second
	receiver := rig.NewReceiver(t)
	receiver.Status.Store(http.StatusInternalServerError)
	shop := rig.NewShop(t, receiver.Option)
	shop.Open(0, rig.WaitingList, rig.Window(int64(window/time.Second)))
	winner := shop.Join("ann", "1 shoe").ID
	shop.Restock(2).Is("200")
	shop.Await(winner, sale.Unpaid)

	// Ann's order (the variable "winner") got its unit from the waiting list. Such an order must not expire until the
	// webhook has told the shop about the unit. The test uses Bob's order to wait until Ann's deadline has passed.
	// Bob's deadline is later than Ann's deadline. His order was never on the waiting list, so it expires normally.
	shop.Await(shop.Buy("bob").ID, sale.Expired)
	shop.Poll(winner).Has(`{"status": "unpaid"}`)

	recoveredAt := time.Now()
	receiver.Status.Store(http.StatusOK)
	rig.Eventually(t, "the winner's order expires in the end", func() bool {
		return len(eventsOf(receiver, winner)) == 4
	})
	events := eventsOf(receiver, winner)
	rig.Equal(t, "events", rig.Types(events), "order.waiting order.unpaid order.extended order.expired")
	rig.Equal(t, "a whole window", rig.Time(t, events[2].Order.PayBy).Sub(recoveredAt) >= window, true)
}

func TestAServedOrderExpiresAsUsualWithoutAWebhook(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList, rig.Window(1))
	winner := shop.Join("ann", "1 shoe").ID
	shop.Restock(1).Is("200")
	shop.Await(winner, sale.Expired)
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.waiting order.unpaid order.expired")
}

func TestADeliveryThatUsesUpItsTimeSliceAsksForAnotherTurn(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	shop.Buy("ann")
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		time.Sleep(timing.TimeSlice)
	}))
	defer slow.Close()
	sender := rig.Must(webhook.New(slow.URL, servers.WebhookSecret))(t)
	deliverer := &worker.Deliverer{Store: shop.Connect().Store, Webhook: sender}

	found := rig.Must(deliverer.Sweeper().Find(t.Context()))(t)
	rig.Equal(t, "sales with undelivered events", len(found), 1)
	rig.Equal(t, "the first turn", found[0].Run(t.Context()), worker.ErrMoreWork)
	rig.Equal(t, "the second turn", found[0].Run(t.Context()), nil)
}
