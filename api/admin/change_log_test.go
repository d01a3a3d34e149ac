package admin_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestPagingThroughALongLogReturnsEveryChange(t *testing.T) {
	t.Parallel()
	const orders = 14_000
	shop := rig.NewShop(t)
	shop.Open(orders)
	for i := range 55 {
		shop.Change(fmt.Sprintf(`{"title": "%d"}`, i)).Is("200")
	}
	for i := range 60 {
		shop.Admin.Do(fmt.Sprint("PUT "+kicks+"/blocked/bot-", i), "").Is("204")
	}
	reservations := make([]sale.Order, orders)
	for i := range reservations {
		request := sale.Request{ID: sale.NewOrderID(rig.Slug, "ann", fmt.Sprint(i)), Buyer: "ann", Lines: rig.OneShoe()}
		reservations[i] = request.Reservation()
		reservations[i].Currency = "EUR"
		reservations[i].CreatedAt = rig.Time(t, "2027-01-01T00:00:00Z")
	}
	rig.Check(t, shop.Connect().Store.Commands.Record(t.Context(), rig.Slug, reservations))
	shop.Admin.Do(cancellations, `{"sku": "shoe", "even_if_confirmed": true}`).Is("200")

	page := rig.Decode[wire.Log](shop.Admin.Get(kicks + "/log"))
	lines := page.Log
	for page.Next != 0 {
		page = rig.Decode[wire.Log](shop.Admin.Get(fmt.Sprint(kicks, "/log?before=", page.Next)))
		lines = append(lines, page.Log...)
	}
	rig.Equal(t, "the cancellation", lines[0].Detail, "14000 orders")
	rig.Equal(t, "the last block", lines[1].Detail, "bot-59")
	rig.Equal(t, "lines", len(lines), 1+60+55+1)
	rig.Equal(t, "the earliest", lines[len(lines)-1].Detail, "with 1 item")
}

func TestTheLogKeepsALongOperatorName(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	const name = "Maximiliane Müller-Lüdenscheidt"
	const user = "Maximiliane%20M%C3%BCller-L%C3%BCdenscheidt"
	withLogin := strings.Replace(shop.Admin.URL, "//", "//"+user+":"+shop.Admin.Bearer+"@", 1)
	rig.Caller{T: t, URL: withLogin}.Do("PATCH "+kicks, `{"paused": true}`).Is("200")
	rig.Equal(t, "by", rig.Decode[wire.Log](shop.Admin.Get(kicks + "/log")).Log[0].By, "operator "+name)
}
