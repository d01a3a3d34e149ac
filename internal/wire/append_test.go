package wire_test

import (
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestTheAppendFunctionsMatchTheStandardEncoder(t *testing.T) {
	at := time.Date(2027, 3, 1, 10, 0, 0, 20e6, time.FixedZone("", 3600))
	rig.Equal(t, "time", wire.Time(at), "2027-03-01T09:00:00.020Z")
	plain := sale.Order{
		ID:        sale.NewOrderID("kicks", "ann", "k"),
		Buyer:     `"名前"\<`,
		Lines:     sale.Lines{{SKU: "a", Quantity: 2, Price: 5}},
		Status:    sale.Queued,
		CreatedAt: at,
	}
	full := plain
	full.Reason = sale.SoldOut
	full.PayBy = at
	full.Currency = "EUR"
	full.Lines = append(full.Lines, sale.Line{SKU: `"`, Quantity: 1})
	full.Metadata = rig.Must(wire.Texts{"<b>": new("a\tb\n\""), "a": new("")}.Metadata())(t)
	full.Version = 7
	full.Lot = "00ff"
	full.Place = 12
	full.Payments = []sale.Payment{
		{Reference: `"`, Amount: 1, Status: sale.Applied, At: at},
		{Reason: "late", At: at},
	}
	for _, o := range []sale.Order{plain, full} {
		rig.Equal(t, "order", string(wire.AppendOrder(nil, &o, sale.Outlook{})), rig.JSON(wire.OrderOf(o)))
	}
	polled := wire.OrderOf(full)
	polled.Ahead = new(int64(0))
	polled.ExceedsStock = true
	outlook := sale.Outlook{Ahead: polled.Ahead, ExceedsStock: true}
	rig.Equal(t, "poll", string(wire.AppendOrder(nil, &full, outlook)), rig.JSON(polled))
	for _, p := range []wire.Problem{
		{Title: "Gone", Status: 410, Code: sale.CursorGone, Detail: "\"\n"},
		{Availability: sale.Held, SKU: `"`},
	} {
		rig.Equal(t, "problem", string(wire.AppendProblem(nil, &p)), rig.JSON(p))
	}
}
