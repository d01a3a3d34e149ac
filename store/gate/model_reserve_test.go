package gate_test

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"doorbuster/sale"
)

// reserve runs a batch through reserve.lua, checks each answer, and returns them.
func (m *model) reserve(requests []sale.Request, maxQueued int) (answers []string) {
	for i, got := range m.gate.Reserve(m.t.Context(), requests, maxQueued) {
		want := m.answer(requests[i], maxQueued)
		if want.Err == nil && !want.Repeat {
			m.takeStamp(&want.Order, got.Order)
			m.queued[want.Order.ID] = want.Order
		}
		agree := describe(got.Result) == describe(want) && skuOf(got.Err) == skuOf(want.Err)
		if !agree || !reflect.DeepEqual(got.Order, want.Order) {
			m.t.Fatalf("%+v: Lua says %+v, and Go %+v", requests[i], got.Result, want)
		}
		answers = append(answers, describe(want))
	}
	return answers
}

// takeStamp gives a reservation what comes of Redis's clock.
func (m *model) takeStamp(want *sale.Order, got sale.Order) {
	want.CreatedAt = got.CreatedAt
	if want.Joined != 0 {
		want.Joined = max(m.lastJoined+1, got.CreatedAt.UnixMicro())
		m.lastJoined = want.Joined
	}
}

func describe(r sale.Result) string {
	refusal, refused := errors.AsType[*sale.Error](r.Err)
	switch {
	case refused && refusal.Code == sale.SoldOut:
		return "sold_out " + string(refusal.Availability)
	case refused:
		return string(refusal.Code)
	case r.Err != nil:
		return r.Err.Error()
	case r.Repeat:
		return "replay"
	case r.Order.Joined != 0:
		return "joined"
	case len(r.Order.Lines) > 1:
		return "reserved basket"
	}
	return "reserved"
}

func skuOf(err error) string {
	if refusal, refused := errors.AsType[*sale.Error](err); refused {
		return refusal.SKU
	}
	return ""
}

// answer is what a request should get.
func (m *model) answer(r sale.Request, maxQueued int) sale.Result {
	if known, ok := m.order(r.ID); ok {
		return r.Replay(known)
	}
	if code := m.refusalAtTheDoor(r); code != "" {
		return sale.Result{Err: &sale.Error{Code: code}}
	}
	o := r.Reservation()
	o.Currency = m.book.Sale.Currency
	for i, wish := range r.Lines {
		item := m.book.Items[wish.SKU]
		if code := refusalOfALine(wish, item); code != "" {
			return sale.Result{Err: &sale.Error{Code: code, SKU: wish.SKU}}
		}
		o.Lines[i].Price = item.Price
	}
	err := m.ledgersRefusal(r)
	if m.book.Sale.WaitingList && (sale.CodeOf(err) == sale.SoldOut || err == nil && m.mustJoin(r)) {
		o.Joined = 1
	} else if err != nil {
		return sale.Result{Err: err}
	}
	if m.book.Sale.HasDraw() {
		o.Lot = fmt.Sprintf("%x", sha1.Sum([]byte(m.book.Sale.Draw.LotKey+r.Buyer)))[:32]
	}
	if len(m.queued) >= maxQueued {
		return sale.Result{Err: sale.ErrBusy}
	}
	return sale.Result{Order: o}
}

// mustJoin reports whether a request waits although its units are there.
func (m *model) mustJoin(r sale.Request) bool {
	book := m.withQueuedHolds()
	isContested := func(wish sale.RequestedLine) bool { return book.Contested(book.Items[wish.SKU]) }
	return time.Now().Before(m.book.Sale.DrawAt) || slices.ContainsFunc(r.Lines, isContested)
}

// refusalAtTheDoor has the rules that are settled at the reservation, and which the ledger does not check again.
func (m *model) refusalAtTheDoor(r sale.Request) sale.Code {
	s := m.book.Sale
	state := s.State(time.Now())
	member := r.Early || s.EarlyScope != "" && slices.Contains(strings.Fields(r.Scopes), s.EarlyScope)
	early := member && s.Early(time.Now())
	switch {
	case s.HiddenFromPublic(time.Now()) && !r.Backend && !early:
		return sale.SaleNotFound
	case state == sale.Ended:
		return sale.SaleEnded
	case state == sale.Scheduled && !early:
		return sale.SaleNotStarted
	case s.Paused:
		return sale.SalePaused
	case m.blocked[r.Buyer]:
		return sale.Forbidden
	case r.Metadata != "" && !r.Backend && !s.BuyerMetadata:
		return sale.Forbidden
	case r.Chances == sale.BadChances && s.HasDraw(), int64(len(r.Lines)) > s.MaxLines:
		return sale.InvalidRequest
	}
	return ""
}

func refusalOfALine(wish sale.RequestedLine, item *sale.StockedItem) sale.Code {
	switch {
	case item == nil:
		return sale.ItemNotFound
	case item.Paused:
		return sale.SalePaused
	case wish.ExpectedPrice != nil && *wish.ExpectedPrice != item.Price:
		return sale.PriceChanged
	}
	return ""
}

// ledgersRefusal applies the ledger's own rules of stock and limits, as if every reservation had been recorded.
// It gives the lines to an order that has none, since that is refused with the particulars.
func (m *model) ledgersRefusal(r sale.Request) error {
	book := m.withQueuedHolds()
	book.Sale.Paused = false // the door has judged that
	book.Orders[r.ID] = sale.Order{ID: r.ID, Buyer: r.Buyer, Status: sale.Unpaid}
	amend := sale.WithEscrow{Command: sale.ChangeLines{ID: r.ID, Lines: r.Lines}, Escrow: sale.Escrow{Waived: true}}
	return book.Decide(m.now, []sale.Command{amend})[0].Err
}

// withQueuedHolds returns a copy of the book in which each reservation holds its units as unpaid, or waits.
func (m *model) withQueuedHolds() *sale.WorkingSet {
	book := sale.NewWorkingSet(m.book.Sale)
	maps.Copy(book.Orders, m.book.Orders)
	for sku, item := range m.book.Items {
		book.Items[sku] = new(*item)
	}
	for name, pool := range m.book.Pools {
		book.Pools[name] = new(*pool)
	}
	for id, o := range m.queued {
		o.Status = sale.Unpaid
		if o.Joined != 0 {
			o.Status = sale.Waiting
		}
		book.Orders[id] = o
		book.Count(o, 1)
	}
	return book
}

// withQueued returns the units of an item or a pool, given those in [model.withQueuedHolds].
func withQueued(recorded, held sale.Units) sale.Units {
	recorded.Queued = held.Unpaid - recorded.Unpaid
	recorded.Waiting = held.Waiting
	return recorded
}
