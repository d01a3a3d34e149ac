package sale

import "strings"

// erased is the placeholder that replaces an erased buyer's ID or an erased note.
const erased = "erased"

// Pseudonym returns the name that replaces a buyer's ID in the orders of one sale, when the buyer is erased. Every
// order ID contains a hash of the buyer's ID, and the pseudonym is made from this hash. So all of a buyer's orders get
// the same pseudonym, and can still be counted together.
func Pseudonym(slug, buyer string) string { return pseudonymOf(BuyerPrefix(slug, buyer)) }

func pseudonymOf(buyerPrefix string) string {
	_, buyerHash, _ := strings.Cut(buyerPrefix, ".")
	return erased + "-" + buyerHash
}

// Erased returns a copy of the order with no metadata and no identities, and with a [Pseudonym] instead of the buyer's
// ID.
func (o Order) Erased() Order {
	o.Buyer = pseudonymOf(o.ID.BuyerPrefix())
	o.Metadata = ""
	o.FirstMetadata = ""
	o.Identities = ""
	return o
}

// HasPersonalData reports whether [Order.Erased] would change the order.
func (o Order) HasPersonalData() bool {
	return !o.buyerIsErased() || o.Metadata != "" || o.FirstMetadata != "" || o.Identities != ""
}

func (o *Order) buyerIsErased() bool {
	return strings.HasPrefix(o.Buyer, erased) && o.Buyer == pseudonymOf(o.ID.BuyerPrefix())
}

// BuyerFilter reports whether the buyer with the given ID or pseudonym must be erased.
type BuyerFilter func(buyer string) bool

// OneBuyer returns the filter for erasing one buyer in a sale. The filter also matches the buyer's pseudonym, because
// notes or metadata may have been added to the buyer's orders after an earlier erasure.
func OneBuyer(slug, buyer string) BuyerFilter {
	pseudonym := Pseudonym(slug, buyer)
	return func(other string) bool { return other == buyer || other == pseudonym }
}

// Erase removes the personal data of the selected buyers from the changes of one journal entry, in place. It returns
// the changes that were about those buyers.
func Erase(changes []Change, selected BuyerFilter) (found []Change) {
	revealing := map[string]bool{} // the notes that contain an erased buyer's ID
	for i := range changes {
		c := &changes[i]
		switch {
		case c.Buyer != "" && selected(c.Buyer):
			c.Buyer = erased
		case c.Kind.HasOrder() && selected(c.Order.Buyer):
			if c.hasOperatorNote() && strings.Contains(c.Note, c.Order.Buyer) {
				revealing[c.Note] = true
			}
			eraseNote(changes[:i+1])
			c.Order = c.Order.Erased()
			c.KeepsMetadata = false
		default:
			continue
		}
		found = append(found, *c)
	}
	// When an operator cancels many orders at once, the orders of other buyers get the same note.
	for i := range changes {
		if revealing[changes[i].Note] {
			changes[i].Note = erased
		}
	}
	return found
}

// hasOperatorNote reports whether the change has a note that a person has typed. The program writes all other notes,
// and those notes contain no personal data.
func (c *Change) hasOperatorNote() bool {
	return c.Note != "" && c.By.IsOperator() && c.Kind != OrderChanged
}

// eraseNote erases the operator's note of the last change in the list. If that change is a cancellation that lowered
// the stock, the stock changes directly before it have copies of the note. These copies are erased too.
func eraseNote(changes []Change) {
	last := &changes[len(changes)-1]
	if !last.hasOperatorNote() {
		return
	}
	for i := len(changes) - 2; i >= 0 && changes[i].Kind == StockChanged && changes[i].Note == last.Note; i-- {
		changes[i].Note = erased
	}
	last.Note = erased
}

// LogErasure writes to a closed sale's log that an operator is erasing buyers. The log does not name the buyers.
type LogErasure struct {
	By     Actor
	Orders int64 // the number of orders that are erased
}

func (LogErasure) needs(*Needs) {}

func (c LogErasure) decide(w *WorkingSet) Result {
	w.Changes = append(w.Changes, Change{Kind: BuyersErased, By: c.By, Delta: c.Orders})
	return Result{}
}
