package chaos_test

import (
	"fmt"
	"slices"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

type row struct {
	ID       sale.OrderID
	Buyer    string
	SKU      string
	Quantity int64
	Status   sale.Status
	Version  int64
}

func (s *stack) rows() (map[sale.OrderID]row, error) {
	const columns = `id, buyer, sku, quantity, status, version`
	var list []row
	err := s.stores.DB.SelectContext(s.t.Context(), &list, `SELECT `+columns+` FROM orders UNION ALL SELECT `+columns+` FROM failures`)
	rows := make(map[sale.OrderID]row, len(list))
	for _, r := range list {
		if rows[r.ID].ID != "" {
			s.t.Errorf("P4: %s has two rows", r.ID)
		}
		rows[r.ID] = r
	}
	return rows, err
}

// awaitRecorded checks P3.
func (s *stack) awaitRecorded(ids []sale.OrderID) {
	for start := time.Now(); len(ids) > 0; time.Sleep(250 * time.Millisecond) {
		if time.Since(start) > 90*time.Second {
			s.t.Fatalf("P3: %d accepted orders were never recorded, such as %s", len(ids), ids[0])
		}
		if rows, err := s.rows(); err == nil {
			ids = slices.DeleteFunc(ids, func(id sale.OrderID) bool { return rows[id].ID != "" })
		}
	}
}

// judge compares what the clients were told, the rows, and the webhooks.
func (s *stack) judge(c *crowd) string {
	t, shop := s.t, s.doors[0].Shop
	s.awaitRecorded(s.told.accepted())
	shop.Resumed()
	rig.Within(t, 2*time.Minute, "every order is settled, and every short sale closed", func() bool {
		return shop.Sale().Queued == 0 && s.stores.Count(`SELECT COUNT(*) FROM orders WHERE status = 'unpaid'`) == 0 &&
			s.stores.Count(`SELECT COUNT(*) FROM sales WHERE closed = 0`) == 1
	})
	rows := rig.Must(s.rows())(t)
	var versions int
	for _, r := range rows {
		versions += int(r.Version) - 1 // version 1 is queued, and no event
	}
	rig.Within(t, 2*time.Minute, "P5: every change has come as a webhook", func() bool { return len(s.receiver.Events()) >= versions })
	histories := s.replayEvents()

	statuses := map[sale.Status]int{}
	for id, r := range rows {
		statuses[r.Status]++
		history := histories[id]
		if int64(len(history)) != r.Version-1 || history[len(history)-1].Status != r.Status {
			t.Fatalf("P5: %+v has the events %+v", r, history)
		}
		if !s.told.sent[id] || s.told.refused[id] {
			t.Errorf("%+v was refused, or never asked for", r)
		}
		for _, seen := range s.told.states[id] {
			if seen.Status != sale.Queued && (seen.Version > r.Version || rig.JSON(seen) != rig.JSON(history[seen.Version-2])) {
				t.Errorf("a client was told %+v, which is not among %+v", seen, history)
			}
		}
		references := wire.Each(history[len(history)-1].Payments, func(p wire.Payment) string { return p.Reference })
		if !slices.Equal(references, slices.Compact(s.told.payments[id])) {
			t.Errorf("P4: %s was paid with %v, and has %v", id, s.told.payments[id], references)
		}
	}
	rig.Equal(t, "orders with events", len(histories), len(rows))
	if statuses[sale.Confirmed] < 10 || statuses[sale.Expired] < 10 || statuses[sale.Cancelled] < 10 {
		t.Errorf("too little was sold to show anything: %v", statuses)
	}
	s.sellOut(rows)
	return fmt.Sprintf("%d sales, %d requests, %d accepted, %d events; orders %v", len(s.told.slugs), c.requests.Load(), len(s.told.states), versions, statuses)
}

// stockAt returns the most stock that an item can have had at that time.
func (s *stack) stockAt(slug, sku string, at time.Time) int64 {
	if slug != rig.Slug || sku != "shoe" {
		return firstStock
	}
	restocks, _ := slices.BinarySearchFunc(s.told.restocks, at.Add(time.Millisecond), time.Time.Compare)
	return firstStock + restockUnits*int64(restocks)
}

// replayEvents checks P1 after every event, and returns each order's states.
func (s *stack) replayEvents() map[sale.OrderID][]wire.Order {
	type holder struct{ slug, buyer, sku string }
	histories, held := map[sale.OrderID][]wire.Order{}, map[holder]int64{}
	count := func(o wire.Order, sign int64) {
		if o.Status == sale.Unpaid || o.Status == sale.Confirmed {
			for _, h := range []holder{{o.Sale, "", o.SKU}, {o.Sale, o.Buyer, ""}, {o.Sale, o.Buyer, o.SKU}} {
				held[h] += sign * o.Quantity
			}
		}
	}
	for _, e := range s.receiver.Events() {
		o, history := e.Order, histories[e.Order.ID]
		if o.Version != int64(len(history))+2 {
			s.t.Fatalf("P5: %+v came after %+v", e, history)
		}
		if len(history) > 0 {
			count(history[len(history)-1], -1)
		}
		count(o, 1)
		histories[o.ID] = append(history, o)
		if held[holder{o.Sale, "", o.SKU}] > s.stockAt(o.Sale, o.SKU, rig.Must(time.Parse(time.RFC3339, e.At))(s.t)) ||
			held[holder{o.Sale, o.Buyer, ""}] > saleLimit || held[holder{o.Sale, o.Buyer, "shoe"}] > itemLimit {
			s.t.Fatalf("P1: %+v oversold, or passed a limit", e)
		}
	}
	return histories
}

// sellOut checks P2: exactly the units that no order holds can still be bought.
func (s *stack) sellOut(rows map[sale.OrderID]row) {
	shop := s.doors[1].Shop
	shop.Change(`{"limit_per_buyer": 0, "payment_window_seconds": 0}`).Is("200")
	shop.Admin.Do("PATCH /v1/sales/kicks/items/shoe", `{"limit_per_buyer": 0}`).Is("200")
	for _, sku := range []string{"shoe", "sock"} {
		left := s.stockAt(rig.Slug, sku, time.Now())
		for _, r := range rows {
			if r.ID.Sale() == rig.Slug && r.SKU == sku && r.Status == sale.Confirmed {
				left -= r.Quantity
			}
		}
		for ; left > 0; left -= sale.MaxQuantity {
			order := wire.NewOrder{Buyer: new("judge"), SKU: sku, Quantity: new(min(left, sale.MaxQuantity))}
			shop.Await(shop.OrderWith(fmt.Sprint(sku, left), order).Is("202").Order().ID, sale.Confirmed)
		}
		shop.OrderWith(sku, wire.NewOrder{Buyer: new("judge"), SKU: sku}).Is("sold_out")
	}
	rig.Equal(s.t, "the product's own audit", shop.Audit(), "")
}
