package sale_test

import (
	"strings"
	"testing"

	"doorbuster/sale"
)

func FuzzOrderID(f *testing.F) {
	f.Add(string(sale.NewOrderID("kicks", "ann", "k")))
	f.Add("kicks.")
	f.Fuzz(func(t *testing.T, text string) {
		id, err := sale.ParseOrderID(text)
		if err != nil {
			return
		}
		roundTrips := sale.JoinOrderID(id.Sale(), id.Key()) == id
		hasSeparator := strings.ContainsAny(id.Key(), "\t\n{}/.")
		if !roundTrips || !sale.ValidSlug(id.Sale()) || hasSeparator {
			t.Errorf("the invalid order ID %q was accepted", text)
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add(sale.Cursor{Position: sale.Position{Seq: 7, Token: "ABCDEFGHIJKL"}, Remaining: 3}.Text("kicks"))
	f.Add(sale.Cursor{}.Text("other"))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := sale.ParseCursor("kicks", text)
		if err != nil || text == "" {
			return
		}
		if c.Text("kicks") != text || c.Seq < 0 || c.Remaining < 0 {
			t.Errorf("the invalid cursor %q was accepted as %+v", text, c)
		}
	})
}
