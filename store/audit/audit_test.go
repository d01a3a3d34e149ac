package audit_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"doorbuster/internal/codec"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// The function "trade" simulates one of several concurrent clients. It creates orders, and pays or cancels some of
// them. It also adds stock and changes the limit per buyer.
func trade(shop *rig.Shop, client int) {
	followUps := []struct{ action, body string }{
		{action: "payments", body: `{"reference": "a"}`},
		{action: "cancel", body: `{}`},
		{action: "cancel", body: `{"restock": false}`},
		{action: "none"}, // this route does not exist, so the order stays unpaid and expires
	}
	for n := range 40 {
		buyer := fmt.Sprint("buyer-", (client*40+n)%70)
		if reply := shop.Order(buyer); reply.Status == http.StatusAccepted {
			next := followUps[n%len(followUps)]
			shop.Act(reply.Order().ID, next.action, next.body)
		}
		if n%10 == client {
			shop.Restock(3)
			shop.Change(fmt.Sprintf(`{"limit_per_buyer": %d}`, 1+n%2))
		}
	}
}

func TestTheAuditRaisesNoFalseAlarmOnARunningSale(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(60, rig.Window(1), rig.Limit(2))
	shop.RefuseBuyer("buyer-3")
	done := make(chan struct{})
	go func() {
		defer close(done)
		var clients sync.WaitGroup
		for i := range 8 {
			clients.Go(func() { trade(shop, i) })
		}
		clients.Wait()
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		rig.Equal(t, "problems", shop.Audit(), "")
	}
	shop.EndAndClose()
	rig.Equal(t, "problems once closed", shop.Audit(), "")
}

// soldThree calls t.Parallel, and returns a test shop in which all three units of stock are sold.
func soldThree(t *testing.T) *rig.Shop {
	t.Parallel()
	selling := rig.NewShop(t)
	selling.Open(3, rig.Limit(1))
	for _, buyer := range []string{"ann", "bob", "cat"} {
		selling.Buy(buyer)
	}
	selling.Stop()
	return selling.Start(rig.NoWorker) // a worker could repair data that the test damages on purpose
}

func TestTheAuditFindsDamageInTheLedger(t *testing.T) {
	t.Parallel()
	for statement, found := range map[string]string{
		`UPDATE items SET confirmed = 2`:                        "add up to 0 unpaid units, 3 confirmed units",
		`UPDATE items SET stock = 2`:                            "oversold",
		`UPDATE items SET stock = 4`:                            "stock or settings of item",
		`UPDATE sales SET takings_minor = 1`:                    "totals",
		`UPDATE orders SET buyer = 'ann'`:                       "usage",
		`UPDATE orders SET price_minor = 1 WHERE n = 2`:         "does not match the order's last state",
		`DELETE FROM orders WHERE n = 2`:                        "2 rows",
		`DELETE FROM journal WHERE seq = 2`:                     "does not follow",
		`UPDATE journal SET body = 'garbled' WHERE seq = 2`:     "cannot be read",
		`INSERT INTO failures SELECT * FROM orders WHERE n = 1`: "4 rows",
		`UPDATE journal SET body = REPLACE(body, 'bob', 'ann')`: "exceed a limit",
	} {
		t.Run(found, func(t *testing.T) {
			shop := soldThree(t)
			shop.Exec(statement)
			rig.Contains(t, shop.Audit(), found)
		})
	}
}

func TestTheAuditFindsDamageInTheGateAndARepairFixesIt(t *testing.T) {
	t.Parallel()
	// The tab-separated fields of an item's record in Redis are: queued units, unpaid units, confirmed units, waiting
	// orders, stock, limit, paused flag and price.
	for _, damage := range []struct {
		found        string // a text that the audit's report must contain
		command, key string
		args         []string
	}{
		{found: `item "shoe"`, command: "HSET", key: "items", args: []string{"shoe", "0\t0\t2\t0\t3\t0\t0\t10000\t"}},
		{found: "queued units", command: "HSET", key: "items", args: []string{"shoe", "1\t0\t3\t0\t3\t0\t0\t10000\t"}},
		{found: `buyer "bob"`, command: "HDEL", key: "buyers", args: []string{"bob"}},
		{found: "copy of order", command: "DEL", key: "orders"},
		{found: "settings", command: "HSET", key: "meta", args: []string{"settings", "1\t2\t0\t0\t0\t1\t0000\tEUR\t"}},
		{found: "no queued order", command: "ZADD", key: "pending", args: []string{"1", "unknown"}},
		{found: "cannot be read", command: "SET", key: "items", args: []string{"text"}},
		{found: "not ready", command: "SET", key: "meta", args: []string{"text"}},
	} {
		t.Run(damage.found, func(t *testing.T) {
			shop := soldThree(t)
			command := []any{damage.command, shop.Key(damage.key)}
			for _, arg := range damage.args {
				command = append(command, arg)
			}
			rig.Check(t, shop.Redis.Do(t.Context(), command...).Err())
			rig.Contains(t, shop.Audit(), damage.found)
			repair := shop.Admin.Do("POST /v1/sales/kicks/repair", "")
			repair.Is("200").Has(`{"ok": true, "problems": []}`)
			rig.Decode[wire.Audit](repair) // Decode fails if the response has unknown fields
		})
	}
}

func TestTheAuditFindsAnImpossibleBalanceOrFee(t *testing.T) {
	shop := soldThree(t)
	damaged := sale.Order{Balance: 5, Payments: []sale.Payment{{Reference: "a", Status: sale.Applied, Fee: 1}}}
	shop.Exec(`UPDATE orders SET details = ? WHERE n = 1`, codec.OrderDetails(damaged))
	rig.Contains(t, shop.Audit(), "has a balance of 5", "an impossible fee")
}
