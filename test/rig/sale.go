package rig

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/hibiken/asynq"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Slug is the slug of the default sale, which [Shop.Open] creates and most methods of [Shop] use.
const Slug = "kicks"

// NewSale defines an open sale with one item, "shoe", whose price is 100.00. The sale has no limit per buyer and no
// payment window.
func NewSale(stock int64, changes ...func(*wire.NewSale)) wire.NewSale {
	definition := wire.NewSale{
		Slug:     Slug,
		Currency: "EUR",
		StartsAt: wire.Time(time.Now().Add(-time.Hour)),
		EndsAt:   wire.Time(time.Now().Add(time.Hour)),
		Items:    []wire.NewItem{{SKU: "shoe", Price: 10000, Stock: stock}},
	}
	for _, change := range changes {
		change(&definition)
	}
	return definition
}

// Named returns an option for [NewSale] that replaces the default slug with the given slug.
func Named(slug string) func(*wire.NewSale) {
	return func(s *wire.NewSale) { s.Slug = slug }
}

// Grace sets a sale's grace period: the extra time after the payment deadline before an unpaid order expires.
func Grace(seconds int64) func(*wire.NewSale) {
	return func(s *wire.NewSale) { s.PaymentGrace = &seconds }
}

// Limit sets a sale's limit per buyer.
func Limit(units int64) func(*wire.NewSale) {
	return func(s *wire.NewSale) { s.LimitPerBuyer = units }
}

// Window sets a sale's payment window, and sets its grace period to 0.
func Window(seconds int64) func(*wire.NewSale) {
	return func(s *wire.NewSale) {
		s.PaymentWindow = seconds
		s.PaymentGrace = new(int64(0))
	}
}

// Open creates the sale that [NewSale] defines.
func (s *Shop) Open(stock int64, changes ...func(*wire.NewSale)) wire.Sale {
	s.t.Helper()
	return Decode[wire.Sale](s.Admin.Do("POST /v1/sales", JSON(NewSale(stock, changes...))).Is("201"))
}

// Sale returns the default sale from the admin API.
func (s *Shop) Sale() wire.Sale {
	s.t.Helper()
	return Decode[wire.Sale](s.Admin.Get("/v1/sales/" + Slug))
}

// Available returns how many units of the sale's first item are available at the gate.
func (s *Shop) Available() int64 {
	s.t.Helper()
	return s.Sale().Items[0].Available
}

// AwaitEmptyBacklog waits until no order is queued, and returns the sale.
func (s *Shop) AwaitEmptyBacklog() wire.Sale {
	s.t.Helper()
	Eventually(s.t, "no order is queued", func() bool { return s.Sale().Queued == 0 })
	// Read the sale again, because the totals in the previous response may be too low. The admin API reads the totals
	// first, and the number of queued orders afterwards. If an order is recorded between those two reads, the totals
	// miss that order although no order is queued.
	return s.Sale()
}

// AwaitGateOpen waits until the gate accepts orders again. It tests the gate by ordering an unknown item, which changes
// nothing. A working gate refuses that order with a 4xx status.
func (s *Shop) AwaitGateOpen() {
	s.t.Helper()
	probe := wire.NewOrder{Buyer: new("probe"), SKU: "no such item"}
	Eventually(s.t, "the gate answers", func() bool { return s.OrderWith("probe", probe).Status/100 == 4 })
}

// Audit runs Doorbuster's audit on the sale, and returns the problems that it finds, one per line.
func (s *Shop) Audit() string {
	s.t.Helper()
	audit := Decode[wire.Audit](s.Admin.Get("/v1/sales/" + Slug + "/audit"))
	Equal(s.t, "ok", audit.OK, len(audit.Problems) == 0)
	return strings.Join(audit.Problems, "\n")
}

// Change changes the sale's settings.
func (s *Shop) Change(body string) Reply {
	s.t.Helper()
	return s.Admin.Do("PATCH /v1/sales/"+Slug, body)
}

// Restock adds delta to the stock of the item "shoe", with a new idempotency key.
func (s *Shop) Restock(delta int) Reply {
	s.t.Helper()
	body := fmt.Sprintf(`{"delta": %d}`, delta)
	return s.Admin.Do("POST /v1/sales/"+Slug+"/items/shoe/stock", body, "Idempotency-Key: "+rand.Text())
}

// SetStock sets the stock of the item "shoe".
func (s *Shop) SetStock(stock int) Reply {
	s.t.Helper()
	return s.Admin.Do("PUT /v1/sales/"+Slug+"/items/shoe/stock", fmt.Sprintf(`{"stock": %d}`, stock))
}

// PauseQueue pauses the task queue, so new orders stay queued until resume is called. Workers continue all their other
// work.
func (s *Shop) PauseQueue() (resume func()) {
	s.t.Helper()
	inspector, queue := asynq.NewInspectorFromRedisClient(s.Redis), s.queueName()
	Check(s.t, inspector.PauseQueue(queue))
	return func() { Check(s.t, inspector.UnpauseQueue(queue)) }
}

// End sets the sale's end time to one minute ago. After its end time, a sale waits for a short delay
// ([sale.CloseDelay]) before it can close. With an end time in the past, the test does not have to wait for that delay.
func (s *Shop) End() {
	s.t.Helper()
	endsAt := wire.Time(time.Now().Add(-time.Minute))
	s.Change(JSON(wire.SaleChange{EndsAt: &endsAt})).Is("200")
}

// EndAndClose ends the sale. It then waits until the sale is closed and its items have been removed from Redis.
func (s *Shop) EndAndClose() {
	s.t.Helper()
	s.End()
	s.AwaitClosed()
}

// AwaitClosed waits until an ended sale is closed and its items have been removed from Redis.
func (s *Shop) AwaitClosed() {
	s.t.Helper()
	Within(s.t, 15*time.Second, "the sale is closed", func() bool {
		return s.Sale().State == sale.Closed && len(s.Keys("doorbuster:{", ":"+Slug+"}:gate:items")) == 0
	})
}

// Events returns all events of the sale from the event feed.
func (s *Shop) Events() []wire.Event {
	s.t.Helper()
	events, _ := s.ReadFeed("/v1/sales/"+Slug+"/events?limit=1000", "")
	return events
}

// Types returns the types of the events, separated by spaces.
func Types(events []wire.Event) string {
	return strings.Join(wire.Each(events, func(e wire.Event) string { return string(e.Type) }), " ")
}
