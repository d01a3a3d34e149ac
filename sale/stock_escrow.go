package sale

import (
	"maps"
	"time"
)

// The ledger does not know which units the gate has promised to queued orders. So a command that takes units off
// sale must first put them into escrow at the gate. The ledger makes all of its own checks first, and then answers
// with an [EscrowNeededError]. The caller takes the escrow, and sends the command again inside [WithEscrow].

// EscrowLifetime is for how long the ledger accepts an escrow. After that time a worker may free the escrow.
const EscrowLifetime = 8 * time.Second

// EscrowKind says how the gate treats a demand.
type EscrowKind string

// The kinds of escrow.
const (
	// ForOrder takes free units for a late payment or an order change. The units count against the buyer's limits.
	ForOrder EscrowKind = "order"
	// ForStockCut takes free units out of a stock.
	ForStockCut EscrowKind = "cut"
	// ForNewStock takes units out of a stock, even if fewer units are free.
	ForNewStock EscrowKind = "set"
	// StopOrders makes the gate refuse new orders, so that the ledger can see every order of the sale.
	StopOrders EscrowKind = "stop"
)

// Demand is what a command must hold at the gate.
type Demand struct {
	Kind         EscrowKind
	Items, Pools map[string]int64 // units, by SKU and by name
	Buyer        string
	BuyerUnits   int64 // by how much the buyer's total rises
}

func (d Demand) equal(other Demand) bool {
	sameUnits := maps.Equal(d.Items, other.Items) && maps.Equal(d.Pools, other.Pools)
	return sameUnits && d.Kind == other.Kind && d.Buyer == other.Buyer && d.BuyerUnits == other.BuyerUnits
}

// Escrow is the gate's answer to a demand.
type Escrow struct {
	Demand
	Deadline time.Time // by the database's clock
	ID       string    // set if the gate holds the units
	Refusal  *Error    // set if the gate has refused the demand
	Waived   bool      // the gate cannot answer, so the ledger decides alone
}

// EscrowNeededError says that a command has passed the ledger's checks, but has no valid escrow.
type EscrowNeededError struct {
	Demand   Demand
	Deadline time.Time // which the new escrow must have
}

func (*EscrowNeededError) Error() string { return "the command needs an escrow at the gate" }

// Check returns nil if the escrow allows a command to take what it demands. It returns the gate's refusal if the
// gate has refused that demand. Otherwise it returns an [EscrowNeededError].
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

// WithEscrow is a command together with its escrow. The command's first change names the escrow, so the gate ends
// the escrow in the same step in which it applies that change.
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

// checkEscrow must be the last check of a command, so that a command which will be refused disturbs no buyer.
func (w *WorkingSet) checkEscrow(demand Demand) error {
	takesNothing := demand.Kind != StopOrders && len(demand.Items)+len(demand.Pools) == 0
	if takesNothing || w.Sale.Closed { // a closed sale has no gate
		return nil
	}
	return w.escrow.Check(demand, w.now)
}

// orderDemand returns what an order needs in order to hold the wanted lines in place of the held lines.
func (w *WorkingSet) orderDemand(buyer string, wanted, held Lines) Demand {
	var increases claims
	increases.add(w.Stocks, wanted, 1)
	increases.add(w.Stocks, held, -1)
	d := Demand{Kind: ForOrder, Items: increases.byItem, Pools: increases.byPool, Buyer: buyer}
	d.BuyerUnits = max(0, wanted.Quantity()-held.Quantity())
	doesNotIncrease := func(_ string, units int64) bool { return units <= 0 }
	maps.DeleteFunc(d.Items, doesNotIncrease)
	maps.DeleteFunc(d.Pools, doesNotIncrease)
	return d
}
