package sale

import "strings"

// erased stands in for a buyer's id.
const erased = "erased"

// Erased returns the order without its buyer's id and its metadata. The name in their place is made of the hash
// that its id has anyway, so one buyer's orders still count together.
func (o Order) Erased() Order {
	_, tag, _ := strings.Cut(o.ID.BuyerPrefix(), ".")
	o.Buyer = erased + "-" + tag
	o.Metadata = ""
	o.FirstMetadata = ""
	return o
}

// Erase takes a buyer out of the change, and reports whether it was about that buyer.
func (c *Change) Erase(buyer string) bool {
	switch buyer {
	case c.Buyer:
		c.Buyer = erased
	case c.Order.Buyer:
		c.Order = c.Order.Erased()
		c.KeepsMetadata = false
		if c.By.IsOperator() {
			c.Note = strings.ReplaceAll(c.Note, buyer, erased)
		}
	default:
		return false
	}
	return true
}
