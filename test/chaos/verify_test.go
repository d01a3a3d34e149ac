package chaos_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// firstEventVersion is the version of an order in its first event. Version 1 is the queued order, for which no event is
// sent.
const firstEventVersion = 2

// longRunningSales is the number of sales that never close: rig.Slug, punctualSlug, lateSlug, basketSlug, "stuck"
// and the sales of the series.
const longRunningSales = 5 + seriesSales

// The type "row" contains the columns of one order in MySQL.
type row struct {
	ID       sale.OrderID
	Buyer    string
	SKU      string
	Quantity int64
	Status   sale.Status
	Version  int64
}

// expectedEvents returns how many events the order must have produced so far. There is one event for each version
// between "firstEventVersion" and "o.Version", inclusive. The exception is the version in which a draw gives the order
// a place (a rank). That version produces no event.
func expectedEvents(o wire.Order) int { return int(o.Version-min(1, o.Place)) - firstEventVersion + 1 }

// rows reads the recorded orders that match an SQL condition, including failed and waiting orders.
func (s *stack) rows(where string) (map[sale.OrderID]row, error) {
	var queries []string
	for _, table := range []string{"orders", "failures", "waiting_orders"} {
		queries = append(queries, `SELECT id, buyer, sku, quantity, status, version FROM `+table+` WHERE `+where)
	}
	var list []row
	err := s.stores.DB.SelectContext(s.t.Context(), &list, strings.Join(queries, " UNION ALL "))
	rows := make(map[sale.OrderID]row, len(list))
	for _, r := range list {
		if rows[r.ID].ID != "" {
			s.t.Errorf("order %s was recorded twice", r.ID)
		}
		rows[r.ID] = r
	}
	return rows, err
}

// awaitRecorded waits until each of the accepted orders has a row in MySQL. It keeps trying while MySQL is unreachable.
func (s *stack) awaitRecorded(ids []sale.OrderID) {
	start := time.Now()
	for len(ids) > 0 {
		if time.Since(start) > 90*time.Second {
			s.t.Fatalf("%d accepted orders were never recorded, such as %s", len(ids), ids[0])
		}
		var missing []sale.OrderID
		for chunk := range slices.Chunk(ids, 1000) {
			quoted := wire.Each(chunk, func(id sale.OrderID) string { return "'" + string(id) + "'" })
			// If the query fails, all IDs in the chunk count as missing, so the outer loop checks them again.
			rows, _ := s.rows(`id IN (` + strings.Join(quoted, ",") + `)`)
			hasRow := func(id sale.OrderID) bool { return rows[id].ID != "" }
			missing = append(missing, slices.DeleteFunc(chunk, hasRow)...)
		}
		ids = missing
		time.Sleep(250 * time.Millisecond)
	}
}

// verify checks that the responses to the clients, the rows in MySQL and the webhook events agree. It returns a
// summary.
func (s *stack) verify(c *crowd) string {
	t := s.t
	s.awaitFinalStates()
	rows := rig.Must(s.rows("TRUE"))(t)
	var events int
	rig.Within(t, 2*time.Minute, "the webhook has delivered every change", func() bool {
		arrived := s.receiver.Events()
		events = len(arrived)
		current := 0
		for _, e := range arrived {
			if e.Order.Version == rows[e.Order.ID].Version {
				current++
			}
		}
		return current == len(rows)
	})
	histories, held := s.replayEvents()

	statuses := map[sale.Status]int{}
	for id, r := range rows {
		statuses[r.Status]++
		s.checkOrder(r, histories[id])
		s.checkPayments(histories[id])
		s.checkMetadata(histories[id])
	}
	punctual := s.checkPunctualPayers(histories)
	rig.Equal(t, "orders with events", len(histories), len(rows))
	if statuses[sale.Confirmed] < 10 || statuses[sale.Expired] < 10 || statuses[sale.Cancelled] < 10 {
		t.Errorf("too few orders were confirmed, expired or cancelled to prove anything: %v", statuses)
	}
	changes := 0
	for _, e := range s.receiver.Events() {
		if e.Type == sale.OrderChanged {
			changes++
		}
	}
	if changes < 10 {
		t.Errorf("only %d orders were changed, which is too few to prove anything", changes)
	}
	summary := fmt.Sprintf("%d served from a waiting list, %s",
		s.checkWaitlistOrder(histories), s.checkDraws(histories))
	summary += "; " + s.checkAcceptedOrders() + "; " + c.checkSeries(histories)
	c.checkFeed()
	s.sellOut(held)
	c.checkStuckSale()
	return fmt.Sprintf("%d sales, %d requests, %d accepted, %d events, %d changes, %d paid at the last moment, %s; %v",
		len(s.clients.sales), c.requests.Load(), len(s.clients.states), events, changes, punctual, summary, statuses)
}

// awaitFinalStates waits until Doorbuster has finished all automatic changes to orders, such as recording and expiry.
func (s *stack) awaitFinalStates() {
	shop := s.doors[0].Shop
	s.awaitRecorded(s.clients.acceptedOrders())
	shop.AwaitGateOpen()
	rig.Within(s.t, 2*time.Minute, "no order is queued or unpaid, and every short sale is closed", func() bool {
		return shop.Sale().Queued == 0 &&
			s.stores.Count(`SELECT COUNT(*) FROM orders WHERE status = 'unpaid'`) == 0 &&
			s.stores.Count(`SELECT COUNT(*) FROM sales WHERE closed = 0`) == longRunningSales
	})
}

// checkOrder compares an order's row with the order's events, and with the responses that the order's client received.
func (s *stack) checkOrder(r row, history []wire.Order) {
	if len(history) == 0 || history[len(history)-1].Status != r.Status {
		s.t.Fatalf("the row %+v does not match its events %+v", r, history)
	}
	if s.clients.sent[r.ID].ID == "" || s.clients.refused[r.ID] {
		s.t.Errorf("%+v has a row, but was refused or never ordered", r)
	}
	for _, seen := range s.clients.states[r.ID] {
		if seen.Status == sale.Queued {
			continue
		}
		if seen.Version > r.Version || !matchesEvent(seen, history[expectedEvents(seen)-1]) {
			s.t.Errorf("a client received %+v, which matches none of the events %+v", seen, history)
		}
	}
	latest := history[len(history)-1]
	if latest.SKU != r.SKU || latest.Quantity != r.Quantity {
		s.t.Errorf("the row %+v does not match its last event %+v", r, latest)
	}
	references := wire.Each(latest.Payments, func(p wire.Payment) string { return p.Reference })
	if !slices.Equal(references, slices.Compact(s.clients.payments[r.ID])) {
		s.t.Errorf("order %s was paid with %v, but has the payments %v", r.ID, s.clients.payments[r.ID], references)
	}
}

// matchesEvent reports whether the order in a response (seen) equals the order in an event. The response may have a
// place (a rank in a draw) that the event lacks. This is allowed, because no event is sent when an order gets a place.
func matchesEvent(seen, event wire.Order) bool {
	seen.Ahead = nil
	seen.ExceedsStock = false
	if event.Status == sale.Waiting && event.Place == 0 && seen.Place != 0 {
		event.Place = seen.Place
		event.Version++
	}
	return reflect.DeepEqual(seen, event)
}
