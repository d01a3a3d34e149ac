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

// reserve sends a batch of requests to reserve.lua, and compares each result with the model's result. It returns a
// short description of each result.
func (m *model) reserve(requests []sale.Request, maxQueued int) (answers []string) {
	for i, got := range m.gate.Reserve(m.t.Context(), requests, maxQueued) {
		want := m.expectedResult(requests[i], maxQueued)
		if want.Err == nil && !want.Repeat {
			m.copyGateTimes(&want.Order, got.Order)
			m.queued[want.Order.ID] = want.Order
		}
		agree := describe(got.Result) == describe(want) && skuOf(got.Err) == skuOf(want.Err)
		if !agree || !reflect.DeepEqual(got.Order, want.Order) {
			m.t.Fatalf("%+v: the gate returned %+v, but the model returned %+v", requests[i], got.Result, want)
		}
		answers = append(answers, describe(want))
	}
	return answers
}

// copyGateTimes copies the timestamps from the actual order to the expected order. The model cannot predict the
// timestamps, because they come from Redis's clock.
func (m *model) copyGateTimes(want *sale.Order, got sale.Order) {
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
	case refused && strings.Contains(refusal.Detail, "exceed the limit of"):
		_, limit, _ := strings.Cut(refusal.Detail, " by ")
		return "limit_reached by " + strings.Fields(limit)[0]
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

// expectedResult returns the result that the gate should give for the request.
func (m *model) expectedResult(r sale.Request, maxQueued int) sale.Result {
	if known, ok := m.order(r.ID); ok {
		return r.Replay(known)
	}
	if code := m.admissionRefusal(r); code != "" {
		return sale.Result{Err: &sale.Error{Code: code}}
	}
	o := r.Reservation()
	o.Currency = m.set.Sale.Currency
	for i, line := range r.Lines {
		item := m.set.Items[line.SKU]
		if code := lineRefusalCode(line, item); code != "" {
			return sale.Result{Err: &sale.Error{Code: code, SKU: line.SKU}}
		}
		o.Lines[i].Price = item.Price
	}
	o.Identities = m.countedIdentities(r)
	err := m.ledgerRefusal(r)
	// The gate checks limit_per_buyer first, then whether the identities are usable, and then the list of limits.
	exceedsList := strings.Contains(fmt.Sprint(err), "exceed the limit of")
	if code := m.identityRefusal(r); code != "" && (exceedsList || sale.CodeOf(err) != sale.LimitReached) {
		return sale.Result{Err: &sale.Error{Code: code}}
	}
	if exceedsList && !r.Backend {
		err = sale.ErrLimitExceeded
	}
	if m.set.Sale.WaitingList && (sale.CodeOf(err) == sale.SoldOut || err == nil && m.mustJoin(r)) {
		o.Joined = 1
	} else if err != nil {
		return sale.Result{Err: err}
	}
	if m.set.Sale.HasDraw() {
		o.Lot = fmt.Sprintf("%x", sha1.Sum([]byte(m.set.Sale.Draw.LotKey+r.Buyer)))[:32]
	}
	if len(m.queued) >= maxQueued {
		return sale.Result{Err: sale.ErrBusy}
	}
	return sale.Result{Order: o}
}

// mustJoin reports whether a request must join the waiting list even if its units are free.
func (m *model) mustJoin(r sale.Request) bool {
	set := m.withQueuedHolds()
	isContested := func(line sale.RequestedLine) bool { return set.Contested(set.Items[line.SKU]) }
	return time.Now().Before(m.set.Sale.DrawAt) || slices.ContainsFunc(r.Lines, isContested)
}

// admissionRefusal applies the rules that only the gate checks, such as the sale's times and blocked buyers. It returns
// the code of the refusal, or "".
func (m *model) admissionRefusal(r sale.Request) sale.Code {
	s := m.set.Sale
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
	case m.blocked[r.Buyer], r.BlockedEverywhere:
		return sale.Forbidden
	case r.Metadata != "" && !r.Backend && !s.BuyerMetadata:
		return sale.Forbidden
	case r.Chances == sale.BadChances && s.HasDraw(), int64(len(r.Lines)) > s.MaxLines:
		return sale.InvalidRequest
	}
	return ""
}

// identityRefusal returns the code of the refusal for a request whose identities the sale cannot use, or "".
func (m *model) identityRefusal(r sale.Request) sale.Code {
	s := m.set.Sale
	switch {
	case s.IdentityKey == "":
		return ""
	case r.KeyID == sale.BadIdentities:
		return sale.InvalidRequest
	case r.KeyID != "" && r.KeyID != s.IdentityKey:
		return sale.Unavailable
	case s.Limits[0].Required && !strings.Contains(string(r.Identities), s.Limits[0].By+"="):
		return sale.Forbidden
	}
	return ""
}

// countedIdentities returns the request's identities that one of the sale's limits uses.
func (m *model) countedIdentities(r sale.Request) sale.Identities {
	counted := slices.DeleteFunc(slices.Collect(r.Identities.All()), func(identity string) bool {
		counts := func(limit sale.Limit) bool { return strings.HasPrefix(identity, limit.By+"=") }
		return !slices.ContainsFunc(m.set.Sale.Limits.List(), counts)
	})
	return sale.Identities(strings.Join(counted, " "))
}

func lineRefusalCode(line sale.RequestedLine, item *sale.StockedItem) sale.Code {
	switch {
	case item == nil:
		return sale.ItemNotFound
	case item.Paused:
		return sale.SalePaused
	case line.ExpectedPrice != nil && *line.ExpectedPrice != item.Price:
		return sale.PriceChanged
	}
	return ""
}

// ledgerRefusal applies the ledger's stock and limit rules to a request, as if all accepted orders were already in the
// ledger. It creates an empty order, and then tries to add the requested items with [sale.ChangeLines]. That command is
// used because it returns a detailed error when it is refused.
func (m *model) ledgerRefusal(r sale.Request) error {
	set := m.withQueuedHolds()
	set.Sale.Paused = false // admissionRefusal has already checked the pause
	set.Orders[r.ID] = sale.Order{ID: r.ID, Buyer: r.Buyer, Status: sale.Unpaid, Identities: m.countedIdentities(r)}
	change := sale.WithEscrow{Command: sale.ChangeLines{ID: r.ID, Lines: r.Lines}, Escrow: sale.Escrow{Waived: true}}
	return set.Decide(m.now, []sale.Command{change})[0].Err
}

// withQueuedHolds returns a copy of the model's sale data, with the queued orders added. Queued orders are accepted by
// the gate, but not yet recorded in the ledger. In the copy, each of them is an unpaid order or a waiting order.
func (m *model) withQueuedHolds() *sale.WorkingSet {
	set := sale.NewWorkingSet(m.set.Sale)
	maps.Copy(set.Orders, m.set.Orders)
	maps.Copy(set.Used, m.set.Used)
	for sku, item := range m.set.Items {
		set.Items[sku] = new(*item)
	}
	for name, pool := range m.set.Pools {
		set.Pools[name] = new(*pool)
	}
	for id, o := range m.queued {
		o.Status = sale.Unpaid
		if o.Joined != 0 {
			o.Status = sale.Waiting
		}
		set.Orders[id] = o
		set.Count(o, 1)
		set.Used.Add(&set.Sale.Settings, &o, 1)
	}
	return set
}

// withQueued returns the counters that the gate should have for an item or a pool. The argument "recorded" counts only
// the orders in the ledger. The argument "withHolds" also counts the accepted orders that are not in the ledger yet.
func withQueued(recorded, withHolds sale.Units) sale.Units {
	recorded.Queued = withHolds.Unpaid - recorded.Unpaid
	recorded.Waiting = withHolds.Waiting
	return recorded
}
