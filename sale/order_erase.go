package sale

import "strings"

// erased is the placeholder that replaces an erased buyer's ID.
const erased = "erased"

// Erased returns the order without its buyer's ID and its metadata. The buyer's ID is replaced with a pseudonym, made
// from the buyer hash that the order's ID already contains. So one buyer's orders are still counted together.
func (o Order) Erased() Order {
	_, buyerHash, _ := strings.Cut(o.ID.BuyerPrefix(), ".")
	o.Buyer = erased + "-" + buyerHash
	o.Metadata = ""
	o.FirstMetadata = ""
	return o
}

// Erase removes a buyer's personal data from the changes of one journal entry, in place. It returns the changes that
// were about that buyer.
func Erase(changes []Change, buyer string) (found []Change) {
	notes := map[string]bool{}
	for i := range changes {
		c := &changes[i]
		switch buyer {
		case c.Buyer:
			c.Buyer = erased
		case c.Order.Buyer:
			c.Order = c.Order.Erased()
			c.KeepsMetadata = false
		default:
			continue
		}
		// An operator may have typed the buyer's ID into a note. That cannot happen for the kind OrderChanged, because
		// the program writes those notes itself.
		isOperatorText := c.By.IsOperator() && c.Kind != OrderChanged
		if isOperatorText && strings.Contains(c.Note, buyer) {
			notes[c.Note] = true
		}
		found = append(found, *c)
	}
	// A cancellation can remove the order's units from the stock, and its note is then copied to those stock changes.
	// So this loop checks all changes. It replaces the whole note, because the rest of the text could still reveal the
	// buyer's ID.
	for i := range changes {
		if notes[changes[i].Note] {
			changes[i].Note = erased
		}
	}
	return found
}
