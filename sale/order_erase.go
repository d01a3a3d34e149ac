package sale

import "strings"

// erased stands in for a buyer's id.
const erased = "erased"

// Erased returns the order without its buyer's id and its metadata. The name in their place is made of the hash
// that its id has anyway, so one buyer's orders still count together.
func (o Order) Erased() Order {
	_, buyerHash, _ := strings.Cut(o.ID.BuyerPrefix(), ".")
	o.Buyer = erased + "-" + buyerHash
	o.Metadata = ""
	o.FirstMetadata = ""
	return o
}

// Erase takes a buyer out of one journal entry's changes, and returns those that were about that buyer.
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
		isOperatorText := c.By.IsOperator() && c.Kind != OrderChanged // whose note lists the lines
		if isOperatorText && strings.Contains(c.Note, buyer) {
			notes[c.Note] = true
		}
		found = append(found, *c)
	}
	// A cancellation's note is on its write-off too. It goes whole, since a gap in it could give the id away.
	for i := range changes {
		if notes[changes[i].Note] {
			changes[i].Note = erased
		}
	}
	return found
}
