package sale_test

import (
	"testing"

	"doorbuster/sale"
)

func TestErasingAShortBuyerIDKeepsTheNoteThatListsTheLines(t *testing.T) {
	order := sale.Order{ID: sale.NewOrderID("kicks", "42", "key"), Buyer: "42"}
	changes := []sale.Change{{Kind: sale.OrderChanged, By: sale.ByOperator, Note: "1 size-42", Order: order}}
	sale.Erase(changes, sale.OneBuyer("kicks", "42"))
	if got := changes[0]; got.Note != "1 size-42" || got.Order.Buyer == "42" {
		t.Errorf("the change is now %+v", got)
	}
}
