package admin_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"doorbuster/test/rig"
)

// The column function returns the cells of the named column in a CSV export, joined with "|".
func column(t *testing.T, reply rig.Reply, name string) string {
	t.Helper()
	text, hasBOM := strings.CutPrefix(reply.Is("200").Body, "\ufeff")
	rig.Equal(t, "the file starts with a byte order mark", hasBOM, true)
	rows := rig.Must(csv.NewReader(strings.NewReader(text)).ReadAll())(t)
	headings, records := rows[0], rows[1:]
	index := slices.Index(headings, name)
	var cells []string
	for _, record := range records {
		cells = append(cells, record[index])
	}
	return strings.Join(cells, "|")
}

func TestExportsEscapeFormulasAndFilterByStatus(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9)
	shop.RefuseBuyer("<b>x</b>")
	for _, buyer := range []string{"=1+1", "<b>x</b>", "名前", `a,"b"`, " @x", "-2;=3"} {
		shop.Pay(shop.Buy(buyer).ID, "+"+buyer).Is("200")
	}
	const (
		orders   = "/v1/sales/kicks/orders.csv"
		payments = "/v1/sales/kicks/payments.csv"
	)
	all := shop.Admin.Get(orders)
	rig.Equal(t, "buyers", column(t, all, "buyer"), `'=1+1|<b>x</b>|名前|a,"b"|' @x|'-2;'=3`)
	failed := shop.Admin.Get(orders + "?status=failed")
	rig.Equal(t, "failures", column(t, failed, "reason"), "rejected")
	applied := shop.Admin.Get(payments + "?status=applied")
	rig.Equal(t, "amounts", column(t, applied, "amount_minor"), "10000|10000|10000|10000|10000")
	due := shop.Admin.Get(payments + "?status=refund_due")
	rig.Equal(t, "refunds due", column(t, due, "reference"), "'+<b>x</b>")
	shop.Admin.Get(orders + "?status=paid").Is("invalid_request").Says("status")
	shop.Admin.Get("/v1/sales/nothing/orders.csv").Is("sale_not_found")
}

func TestAnInterruptedExportDoesNotLookComplete(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9)
	shop.Buy("ann")
	shop.Exec(`ALTER TABLE orders RENAME TO orders_away`)
	// Status "0" means that no complete HTTP response arrived. Body then contains the client's error message.
	broken := shop.Admin.Get("/v1/sales/kicks/orders.csv").Is("0")
	rig.Contains(t, broken.Body, "EOF")
}
