package api_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
)

func TestALongPollRereadsItsOrderOnlyAfterAChange(t *testing.T) {
	t.Parallel()
	const waiting = 60
	shop := rig.StoresWith(t, rig.PrivateRedis(t).URL(), store.Single).Start()
	shop.Open(0, rig.WaitingList, rig.Window(600))
	var ids []sale.OrderID
	for i := range waiting {
		ids = append(ids, shop.Join(fmt.Sprint("buyer-", i), "1 shoe").ID)
	}
	// The function "reads" returns how many times the door has read an order that is on the waiting list. The door
	// calls the Redis command ZLEXCOUNT once for each such read, so the function counts the ZLEXCOUNT calls.
	reads := func() (n int) {
		_, stats, _ := strings.Cut(shop.Redis.Info(t.Context(), "commandstats").Val(), "cmdstat_zlexcount:calls=")
		rig.Must(fmt.Sscanf(stats, "%d", &n))(t)
		return n
	}
	before := reads()
	replies := make(chan rig.Reply, waiting)
	for _, id := range ids {
		go func() { replies <- shop.Backend.Get("/v1/orders/"+string(id)+"?after=2", "Prefer: wait=20") }()
	}
	rig.Eventually(t, "all long polls are waiting", func() bool { return reads() >= before+2*waiting })
	// This function cancels an order, and waits until the long poll for that order returns.
	//
	// The test counts how often the door reads orders, so the test must first wait for pending reads. The door reads
	// each changed order to answer its long poll, and does so in the sequence of the changes. So when this function
	// returns, the reads for all earlier changes are finished too.
	cancel := func(i int) {
		shop.Act(ids[i], "cancel", "").Is("200")
		(<-replies).Has(fmt.Sprintf(`{"buyer": "buyer-%d", "status": "cancelled"}`, i))
	}
	cancel(5)
	cancel(6)

	before = reads()
	shop.Restock(1).Is("200")
	(<-replies).Has(`{"buyer": "buyer-0", "status": "unpaid"}`)
	cancel(7)
	cancel(8)
	rig.Equal(t, "other replies", len(replies), 0)
	if n := reads() - before; n > 2 {
		t.Errorf("orders that had not changed were read %d times", n)
	}

	shop.Stop()
	for range waiting - 5 {
		(<-replies).Is("200").Has(`{"status": "waiting"}`)
	}
}
