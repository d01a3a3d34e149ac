package gate_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"pgregory.net/rapid"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
)

// A model runs one sale both through the business rules in package sale and through a real gate, so that a test can
// compare the results.
type model struct {
	t    *rapid.T
	gate *gate.Gate

	now     time.Time // the current time, as passed to the business rules in package sale
	set     *sale.WorkingSet
	queued  map[sale.OrderID]sale.Order
	blocked map[string]bool
	journal []sale.Entry

	// The field "overbooked" turns off the check that every accepted order keeps its units. It is set after two events
	// that can leave an accepted order without enough stock, or over a limit. One event is a change to an item or a
	// limit. The other is that the ledger records an order that the gate does not know.
	overbooked bool
	// A payment that arrives in time takes no escrow. If it brings an identity that a queued order also has, that
	// queued order may fail with the reason limit_reached. The field "sharesPaidIdentity" contains those queued orders.
	sharesPaidIdentity map[sale.OrderID]bool

	lastJoined    int64
	lastForgotten time.Time // the creation time of the last order that the gate accepted and then lost
}

func newModel(t *rapid.T, g *gate.Gate, create sale.Create) *model {
	m := &model{
		t:       t,
		gate:    g,
		now:     sale.Instant(time.Now()),
		set:     sale.NewWorkingSet(sale.Sale{}),
		queued:  map[sale.OrderID]sale.Order{},
		blocked: map[string]bool{},

		sharesPaidIdentity: map[sale.OrderID]bool{},
		lastForgotten:      sale.Instant(time.Now().Add(-time.Minute)),
	}
	m.decide(create)
	m.check(g.OpenNew(t.Context(), m.slug(), m.journal[0]))
	return m
}

func (m *model) check(err error) {
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *model) slug() string { return m.set.Sale.Slug }

func (m *model) order(id sale.OrderID) (sale.Order, bool) {
	if o, ok := m.queued[id]; ok {
		return o, true
	}
	o, ok := m.set.Orders[id]
	return o, ok
}

// orders returns all queued and recorded orders, sorted by ID.
func (m *model) orders() []sale.Order {
	all := slices.AppendSeq(slices.Collect(maps.Values(m.queued)), maps.Values(m.set.Orders))
	slices.SortFunc(all, byID)
	return all
}

func byID(a, b sale.Order) int { return cmp.Compare(a.ID, b.ID) }

// decide runs commands through the business rules in package sale, and applies the resulting journal entry to the gate.
func (m *model) decide(commands ...sale.Command) (last sale.Result) {
	m.set.Heartbeat = sale.Heartbeat{At: m.now}
	before, previous := m.set.Sale, maps.Clone(m.set.Orders)
	last = m.set.Decide(m.now, commands)[len(commands)-1]
	if len(m.set.Changes) == 0 {
		return last
	}
	for _, c := range m.set.Changes {
		m.checkAcceptedOrderKeepsUnits(c, before)
		delete(m.queued, c.Order.ID)
		delete(m.sharesPaidIdentity, c.Order.ID)
		m.notePaidIdentities(previous[c.Order.ID], c.Order)
		previous[c.Order.ID] = c.Order
		if c.Buyer != "" {
			m.blocked[c.Buyer] = c.Kind == sale.BuyerBlocked
		}
	}
	head := m.set.Sale.Head
	next := sale.Position{Seq: head.Seq + 1, Token: fmt.Sprint("token-", head.Seq+1)}
	entry := sale.Entry{Position: next, PreviousToken: head.Token, Changes: m.set.Changes}
	m.journal = append(m.journal, entry)
	m.set.Sale.Head = next
	_, err := m.gate.Apply(m.t.Context(), m.slug(), entry)
	m.check(err)
	return last
}

// checkAcceptedOrderKeepsUnits fails the test if the gate gave units to an order, but the ledger then recorded the
// order without units.
func (m *model) checkAcceptedOrderKeepsUnits(c sale.Change, before sale.Sale) {
	accepted, wasQueued := m.queued[c.Order.ID]
	isNew := c.Order.Version == 2
	limitChanged := c.Kind == sale.ItemChanged || m.set.Sale.LimitPerBuyer != before.LimitPerBuyer && before.Slug != ""
	m.overbooked = m.overbooked || limitChanged || isNew && !wasQueued
	mayFail := m.overbooked || m.sharesPaidIdentity[c.Order.ID] && c.Order.Reason == sale.LimitReached
	if wasQueued && accepted.Joined == 0 && !c.Order.Status.Holds() && !mayFail {
		m.t.Fatalf("an accepted order lost its units: %+v became %+v", accepted, c.Order)
	}
}

// notePaidIdentities fills the field sharesPaidIdentity after a change to an order. It ignores a late payment, because
// a late payment takes an escrow, and so must never make an accepted order fail.
func (m *model) notePaidIdentities(before, after sale.Order) {
	if !before.Status.Holds() {
		return
	}
	has := func(o sale.Order, identity string) bool {
		return slices.Contains(slices.Collect(o.Identities.All()), identity)
	}
	for identity := range after.Identities.All() {
		for id, queued := range m.queued {
			if !has(before, identity) && has(queued, identity) {
				m.sharesPaidIdentity[id] = true
			}
		}
	}
}

// recordAll records all queued orders in the model's ledger. The orders are sorted by ID, and not by their time of
// arrival.
func (m *model) recordAll() {
	if len(m.queued) > 0 {
		m.decide(sale.Records(slices.SortedFunc(maps.Values(m.queued), byID))...)
	}
}

// decideWithEscrow runs the commands. If the last command needs an escrow, decideWithEscrow asks the gate for the
// escrow, like the production code. The test fails if the gate and package sale disagree on whether the command is
// allowed. decideWithEscrow returns a short description of the gate's answer.
func (m *model) decideWithEscrow(commands ...sale.Command) string {
	ctx, command := m.t.Context(), commands[len(commands)-1]
	needed, ok := errors.AsType[*sale.EscrowNeededError](m.decide(commands...).Err)
	if !ok {
		return "no escrow"
	}
	escrow := sale.Escrow{Demand: needed.Demand, Deadline: needed.Deadline, ID: "the-escrow"}
	answer, err := m.gate.Escrow(ctx, m.slug(), escrow.ID, escrow.Demand, m.set.Sale.Head.Seq)
	m.check(err)

	set := m.withQueuedHolds()
	set.Sale.Totals.Waiting = 0 // the gate grants an escrow even if orders are waiting for the same units
	want := set.Decide(m.now, []sale.Command{sale.WithEscrow{Command: command, Escrow: sale.Escrow{Waived: true}}})[0]
	_, pays := command.(sale.Pay)
	fits := want.Err == nil && (!pays || want.Order.Status == sale.Confirmed)
	if needed.Demand.Kind != sale.StopOrders && fits != (answer.Refusal == nil) {
		m.t.Fatalf("%+v: the gate returned %v, but the model returned %+v", command, answer.Refusal, want)
	}

	if escrow.Refusal = answer.Refusal; answer.RecordFirst {
		m.recordAll()
	}
	result := m.decide(sale.WithEscrow{Command: command, Escrow: escrow})
	if result.Err != nil || result.Repeat {
		m.check(m.gate.Release(ctx, m.slug(), escrow.ID))
	}
	if answer.Refusal != nil {
		return "escrow refused"
	}
	return "escrow for " + string(escrow.Kind)
}

// compare checks that all counters and orders in the gate match the model.
func (m *model) compare() {
	ctx := m.t.Context()
	view, err := m.gate.ViewWithItems(ctx, m.slug())
	m.check(err)
	orders := m.orders()
	if view.Position != m.set.Sale.Head || view.Queued != int64(len(m.queued)) || view.Orders != int64(len(orders)) {
		m.t.Fatalf("the gate has %+v, but the model has %d orders (%d queued)", view, len(orders), len(m.queued))
	}
	withHolds := m.withQueuedHolds()
	for sku, item := range m.set.Items {
		units := withQueued(item.Units(), withHolds.Items[sku].Units())
		at := view.Items[sku]
		if at.Units != units || !at.HasTermsOf(item.Item) ||
			view.Supply(sku) != withHolds.Supply(withHolds.Items[sku]) {
			m.t.Fatalf("the gate has %+v, but the model has %+v for the item %+v", at, units, item.Item)
		}
	}
	for name, pool := range m.set.Pools {
		if units := withQueued(pool.Units(), withHolds.Pools[name].Units()); view.Pools[name].Units != units {
			m.t.Fatalf("the gate has %+v, but the model has %+v for the pool %s", view.Pools[name], units, name)
		}
	}

	byBuyer := map[string][]sale.Order{}
	for _, o := range orders {
		byBuyer[o.Buyer] = append(byBuyer[o.Buyer], o)
	}
	for buyer, want := range byBuyer {
		got, err := m.gate.BuyerOrders(ctx, m.slug(), buyer, 1000)
		m.check(err)
		slices.SortFunc(got.Orders, byID)
		if !reflect.DeepEqual(got.Orders, want) {
			m.t.Fatalf("the gate has\n%+v\nbut the model has\n%+v", got.Orders, want)
		}
	}
	m.compareIdentities(orders)
	m.compareAhead(orders)
	problems, err := m.gate.Inspect(ctx, m.slug(), slices.Collect(maps.Keys(byBuyer)))
	m.check(err)
	if len(problems) > 0 {
		m.t.Fatal(problems)
	}
}

func (m *model) compareIdentities(orders []sale.Order) {
	want := map[string]int64{}
	for _, o := range orders {
		for identity := range o.Identities.All() {
			if o.Status.Counts() {
				want[identity] += o.Lines.Quantity()
			}
		}
	}
	identities := slices.Sorted(maps.Keys(want))
	got, err := m.gate.IdentityCounts(m.t.Context(), m.slug(), identities)
	m.check(err)
	for i, identity := range identities {
		if got.Units[i] != want[identity] {
			m.t.Fatalf("the gate counts %v for %v, but the model counts %v", got.Units, identities, want)
		}
	}
	if got.Identities != int64(len(want)) {
		m.t.Fatalf("the gate counts %d identities, but the model has %v", got.Identities, want)
	}
}

// compareAhead checks the gate's count of the orders that are ahead of each waiting order.
func (m *model) compareAhead(orders []sale.Order) {
	waiting := slices.DeleteFunc(orders, func(o sale.Order) bool { return o.Status != sale.Waiting })
	for _, o := range waiting {
		var ahead int64
		for _, other := range waiting {
			if m.compete(o, other) && other.Priority().Before(o.Priority()) {
				ahead++
			}
		}
		want := &ahead
		if m.set.Sale.HasDraw() && !m.set.Sale.Draw.Placed && o.Place == 0 {
			want = nil
		}
		_, found, err := m.gate.Orders(m.t.Context(), m.slug(), []sale.OrderID{o.ID})
		m.check(err)
		if !reflect.DeepEqual(found[0].Outlook.Ahead, want) {
			m.t.Fatalf("the gate counts %s ahead of %+v, want %s", rig.JSON(found[0].Outlook.Ahead), o, rig.JSON(want))
		}
	}
}

// compete reports whether two orders want the same item, or want items that share a pool.
func (m *model) compete(a, b sale.Order) bool {
	for _, x := range a.Lines {
		for _, y := range b.Lines {
			pools := m.set.Items[y.SKU].Pools.List()
			isShared := func(name string) bool { return slices.Contains(pools, name) }
			if x.SKU == y.SKU || slices.ContainsFunc(m.set.Items[x.SKU].Pools.List(), isShared) {
				return true
			}
		}
	}
	return false
}

// The serve method ranks the orders in the draw, if the sale has a draw. It then gives units to waiting orders.
func (m *model) serve() {
	// As in a real draw, only the orders from before the time of the draw get places.
	waitlist := slices.DeleteFunc(m.orders(), func(o sale.Order) bool {
		return o.Status != sale.Waiting || !o.CreatedAt.Before(m.set.Sale.DrawAt)
	})
	m.decide(sale.Seal{Of: m.set.Sale})
	for i, o := range waitlist {
		m.decide(sale.AssignPlace{ID: o.ID, Place: int64(i + 1)})
		m.compare()
	}
	m.decide(sale.FinishDraw{})

	waitlist = slices.DeleteFunc(m.orders(), func(o sale.Order) bool { return !o.InGroup() })
	slices.SortFunc(waitlist, func(a, b sale.Order) int { return a.Priority().Compare(b.Priority()) })
	for shape := range m.set.Groups {
		front := slices.DeleteFunc(slices.Clone(waitlist), func(o sale.Order) bool { return o.Lines.Shape() != shape })
		m.set.Fronts[shape] = sale.GroupFront{Orders: front, Complete: true}
	}
	horizon := time.Now().Add(time.Hour)
	for _, o := range m.queued {
		if o.CreatedAt.Before(horizon) {
			horizon = o.CreatedAt
		}
	}
	m.decide(sale.Serve{RecordedBefore: horizon, MaxOrders: 10})
}

// The rebuild method deletes the gate and builds it again, by applying the whole journal in one call to Apply. Accepted
// orders that are not yet recorded in the ledger are lost.
func (m *model) rebuild() {
	ctx := m.t.Context()
	_, err := m.gate.Reset(ctx, m.slug(), m.set.Sale.Head)
	m.check(err)
	clear(m.queued)
	status, err := m.gate.Apply(ctx, m.slug(), m.journal...)
	m.check(err)
	_, err = m.gate.StartWarmUp(ctx, m.slug(), status.Position, 0)
	m.check(err)
}
