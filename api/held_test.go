package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
)

func TestOnlyAPollWhoseOrderHasChangedLooksAgain(t *testing.T) {
	t.Parallel()
	const waiting = 60
	shop := rig.StoresWith(t, rig.PrivateRedis(t).URL(), store.Single).Start()
	shop.Open(0, rig.WaitingList, rig.Window(600))
	var ids []sale.OrderID
	for i := range waiting {
		ids = append(ids, shop.Join(fmt.Sprint("buyer-", i), "1 shoe").ID)
	}
	looks := func() (n int) { // each counts those who are ahead
		_, stats, _ := strings.Cut(shop.Redis.Info(t.Context(), "commandstats").Val(), "cmdstat_zlexcount:calls=")
		rig.Must(fmt.Sscanf(stats, "%d", &n))(t)
		return n
	}
	before := looks()
	answers := make(chan rig.Reply, waiting)
	for _, id := range ids {
		go func() { answers <- shop.Backend.Get("/v1/orders/"+string(id)+"?after=2", "Prefer: wait=20") }()
	}
	rig.Eventually(t, "all are held", func() bool { return looks() >= before+2*waiting })
	time.Sleep(time.Second)

	before = looks()
	shop.Restock(1).Is("200")
	(<-answers).Has(`{"buyer": "buyer-0", "status": "unpaid"}`)
	shop.Act(ids[7], "cancel", "").Is("200")
	(<-answers).Has(`{"buyer": "buyer-7", "status": "cancelled"}`)
	time.Sleep(time.Second)
	rig.Equal(t, "other answers", len(answers), 0)
	if n := looks() - before; n > 2 {
		t.Errorf("orders that had not changed were looked at %d times", n)
	}

	shop.Stop()
	for range waiting - 2 {
		(<-answers).Is("200").Has(`{"status": "waiting"}`)
	}
}
