package sale

import (
	"maps"
	"time"
)

// The gate reserves units for orders before those orders are in the ledger. So units that look free in the ledger may
// already be taken. For this reason, a command that takes free units must first reserve them at the gate with an
// escrow.
//
// The caller first sends the command without an escrow. If the escrow is the only thing that is missing, the ledger
// returns an [EscrowNeededError]. The caller then gets the escrow from the gate, and sends the command again inside
// [WithEscrow].

// EscrowLifetime is how long an escrow is valid. After that time, the ledger rejects the escrow, and a worker may
// release the escrow's units.
const EscrowLifetime = 8 * time.Second

// EscrowKind says what an escrow is for, which determines the checks that the gate makes.
type EscrowKind string

const (
	// An escrow of the kind ForOrder reserves available units for an existing order. An order needs units if it is paid
	// after it has expired and released its units, or if its lines are changed. The units count against the buyer's
	// limits.
	ForOrder EscrowKind = "order"
	// ForWaitingOrder is for a change to a waiting order. This escrow holds no units, but its units count against the
	// buyer's limits. While the escrow exists, new orders for the same items or pools must join the waiting list.
	ForWaitingOrder EscrowKind = "wait"
	// An escrow of the kind ForStockCut reserves the units that an operator is removing from a stock, so that no buyer
	// can order them. The gate refuses this escrow if too few units are available.
	ForStockCut EscrowKind = "cut"
	// An escrow of the kind ForNewStock is used when an operator sets a stock to a lower number. It stops buyers from
	// ordering the units that are being removed. The gate grants this escrow even if orders already hold some of those
	// units.
	ForNewStock EscrowKind = "set"
	// StopOrders makes the gate refuse new orders for a short time. A command uses StopOrders if it must see every
	// order that the gate has accepted.
	StopOrders EscrowKind = "stop"
)

// Demand describes the escrow that a command needs from the gate.
type Demand struct {
	Kind         EscrowKind
	Items, Pools map[string]int64 // the units to hold, by SKU and by pool name
	Buyer        string
	BuyerUnits   int64      // how many more units the buyer's orders will hold, counted over all items
	Identities   Identities // the order's identities, for which BuyerUnits count too
}

func (d Demand) equal(other Demand) bool {
	sameUnits := maps.Equal(d.Items, other.Items) && maps.Equal(d.Pools, other.Pools)
	sameBuyer := d.Buyer == other.Buyer && d.Identities == other.Identities
	return sameUnits && sameBuyer && d.Kind == other.Kind && d.BuyerUnits == other.BuyerUnits
}

// Escrow is the result of asking the gate for an escrow (a short hold on units). The gate may grant or refuse the
// request. The embedded [Demand] describes what was requested.
type Escrow struct {
	Demand
	Deadline time.Time // when the escrow expires, by the database's clock
	ID       string    // set if the gate holds the units
	Refusal  *Error    // set if the gate has refused the request
	Waived   bool      // the gate is unavailable, so the command runs without an escrow
}

// EscrowNeededError says that a command has passed the ledger's checks, but has no valid escrow.
type EscrowNeededError struct {
	Demand   Demand
	Deadline time.Time // the expiry time to use for the new escrow
}

func (*EscrowNeededError) Error() string { return "the command needs an escrow at the gate" }

// Check compares e with the parameter "demand", which describes the escrow that a command needs. Check returns nil if e
// matches and has not expired, or if no escrow is required (e.Waived). If the gate has refused the escrow, Check
// returns the gate's error. In all other cases, Check returns an [EscrowNeededError].
func (e Escrow) Check(demand Demand, now time.Time) error {
	switch {
	case e.Waived:
		return nil
	case !e.equal(demand) || !now.Before(e.Deadline):
		return &EscrowNeededError{Demand: demand, Deadline: now.Add(EscrowLifetime)}
	case e.Refusal != nil:
		return e.Refusal
	}
	return nil
}

// WithEscrow is a command together with its escrow. The escrow's ID is saved in the first change that the command
// writes to the journal. When the gate applies that change, the gate reads the ID and ends the escrow in the same
// atomic step.
type WithEscrow struct {
	Command Command
	Escrow  Escrow
}

func (c WithEscrow) needs(n *Needs) { c.Command.needs(n) }

func (c WithEscrow) decide(w *WorkingSet) Result {
	first := len(w.Changes)
	w.escrow = c.Escrow
	result := c.Command.decide(w)
	w.escrow = Escrow{}
	if len(w.Changes) > first {
		w.Changes[first].Escrow = c.Escrow.ID
	}
	return result
}

// checkEscrow checks that the current command has the escrow that it needs. The parameter "demand" describes that
// escrow. If the escrow is missing, the returned error makes the command's sender get an escrow from the gate and
// retry.
//
// A command must call checkEscrow after all other checks. Otherwise the sender could get an escrow for a command that
// then fails another check. That escrow would briefly block units for no reason.
func (w *WorkingSet) checkEscrow(demand Demand) error {
	takesNothing := demand.Kind != StopOrders && len(demand.Items)+len(demand.Pools) == 0
	if takesNothing || w.Sale.Closed { // a closed sale accepts no orders, so no escrow is needed
		return nil
	}
	return w.escrow.Check(demand, w.now)
}

// orderDemand describes the escrow that is needed to change an order. The argument "held" contains the order's current
// lines, and "wanted" contains the new lines.
func (w *WorkingSet) orderDemand(o *Order, wanted, held Lines) Demand {
	var increases claims
	increases.add(w.Stocks, wanted, 1)
	increases.add(w.Stocks, held, -1)
	d := Demand{Kind: ForOrder, Items: increases.byItem, Pools: increases.byPool}
	d.Buyer, d.Identities = o.Buyer, o.Identities
	d.BuyerUnits = max(0, wanted.Quantity()-held.Quantity())
	doesNotIncrease := func(_ string, units int64) bool { return units <= 0 }
	maps.DeleteFunc(d.Items, doesNotIncrease)
	maps.DeleteFunc(d.Pools, doesNotIncrease)
	return d
}

// waitingDemand describes the escrow that is needed to change the lines of a waiting order from "before" to "wanted".
//
// After the change, the order may be served with any units that the ledger sees as free. So the demand names all of the
// order's items and pools, even where the quantity does not increase. The gate then stops promising those units to new
// orders, and the orders that the gate has already accepted are recorded before the change.
func (w *WorkingSet) waitingDemand(o *Order, wanted, before Lines) Demand {
	increases := w.orderDemand(o, wanted, before)
	d := w.orderDemand(o, wanted, nil)
	d.Kind = ForWaitingOrder
	d.BuyerUnits = increases.BuyerUnits
	for sku := range d.Items {
		d.Items[sku] = increases.Items[sku]
	}
	return d
}
