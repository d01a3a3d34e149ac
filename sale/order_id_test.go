package sale_test

import (
	"testing"

	"doorbuster/sale"
)

func TestAnOrderIDIsDeterministicDistinctAndContainsItsSlug(t *testing.T) {
	id := sale.NewOrderID("kicks", "ab", "c")
	if parsed, err := sale.ParseOrderID(string(id)); err != nil || parsed.Sale() != "kicks" {
		t.Errorf("parsing %s returned %s, %v", id, parsed, err)
	}
	if again := sale.NewOrderID("kicks", "ab", "c"); again != id {
		t.Errorf("the same parts give %s and %s", id, again)
	}
	for _, other := range []sale.OrderID{
		sale.NewOrderID("kicks", "a", "bc"),
		sale.NewOrderID("kicksa", "b", "c"),
		sale.NewOrderID("kicks", "Ab", "c"),
	} {
		if other.Key() == id.Key() {
			t.Errorf("%s has the same key as %s", other, id)
		}
	}
}
