package faults_test

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestADrawSurvivesAWorkersDeathAndTheLossOfRedis(t *testing.T) {
	// With this many buyers in the draw, saving the draw's result takes several transactions.
	const entrants, units = 1500, 20
	t.Parallel()
	stores := rig.StoresWith(t, rig.PrivateRedis(t).URL(), store.Single)
	shop := stores.Start(rig.NoWorker)
	shop.Open(units, rig.DrawIn(30*time.Minute), rig.Window(600))
	for group := range entrants / 50 {
		replies := rig.AtOnce(50, func(i int) rig.Reply { return shop.Order(fmt.Sprint("buyer-", group, "-", i)) })
		rig.Equal(t, "entered", rig.Tally(replies)["202"], 50)
	}
	stores.WipeRedis() // afterwards, the orders for the draw exist only in receipts

	link, viaLink := stores.MySQLLink()
	firstPlaces := link.DropRequest("UPDATE waiting_orders")
	dying := stores.Run("worker", viaLink)
	shop.Change(rig.DrawNow).Is("200")
	rig.AwaitFault(t, firstPlaces)
	sealed := *shop.Sale().Draw
	rig.Equal(t, "state", sealed.State, "placing")
	dying.Kill()

	link, viaLink = stores.MySQLLink()
	somePlaces := link.LoseReply(servers.Commit)
	stores.Run("worker", viaLink)
	rig.AwaitFault(t, somePlaces)
	stores.WipeRedis()
	stores.Run("worker")
	drawn := shop.AwaitDraw()
	stores.WipeRedis()
	shop.AwaitGateOpen()

	rig.Same(t, "the draw", drawn.Draw, sealed.Draw)
	rig.Equal(t, "lots", len(drawn.List), entrants)
	awaitCreated(t, stores, units)
	served := map[int64]int{}
	for _, e := range shop.Events() {
		if e.Type == sale.OrderUnpaid {
			i, _ := drawn.List.Index(rig.Must(sale.ParseLot(e.Order.Lot))(t))
			served[int64(drawn.Places[i])]++
		}
	}
	for place := range int64(units) {
		rig.Equal(t, fmt.Sprint("times that place ", place+1, " was served"), served[place+1], 1)
	}
	rig.Equal(t, "waiting", shop.Sale().Totals.Waiting, entrants-units)
	rig.Equal(t, "audit", shop.Audit(), "")
}
