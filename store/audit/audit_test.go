package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/test/rig"
)

func TestTheAuditRaisesNoFalseAlarmOnARunningSale(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(60, rig.Window(1), rig.Limit(2))
	shop.RefuseBuyer("buyer-3")
	done := make(chan struct{})
	go func() {
		defer close(done)
		rig.AtOnce(8, func(i int) bool {
			for n := range 40 {
				if reply := shop.Order(fmt.Sprint("buyer-", (i*40+n)%70)); reply.Status == 202 {
					shop.Act(reply.Order().ID, []string{"payments", "cancel", "cancel", "none"}[n%4], []string{`{"reference": "a"}`, `{}`, `{"restock": false}`, ``}[n%4])
				}
				if n%10 == i {
					shop.Restock(3)
					shop.Change(fmt.Sprintf(`{"limit_per_buyer": %d}`, 1+n%2))
				}
			}
			return true
		})
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		rig.Equal(t, "problems", shop.Audit(), "")
	}
	shop.CloseOut()
	rig.Equal(t, "problems once closed", shop.Audit(), "")
}

func soldThree(t *testing.T) *rig.Shop {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(3, rig.Limit(1))
	for _, buyer := range []string{"ann", "bob", "cat"} {
		shop.Buy(buyer)
	}
	return shop
}

func TestTheAuditFindsDamageInTheLedger(t *testing.T) {
	t.Parallel()
	for statement, found := range map[string]string{
		`UPDATE items SET confirmed = 2`:                        "its orders hold 0 and 3",
		`UPDATE items SET stock = 2`:                            "oversold",
		`UPDATE items SET stock = 4`:                            "the journal does not give it",
		`UPDATE sales SET takings_minor = 1`:                    "totals",
		`UPDATE orders SET buyer = 'ann'`:                       "usage",
		`UPDATE orders SET price_minor = 1 WHERE n = 2`:         "not as the journal has it",
		`DELETE FROM orders WHERE n = 2`:                        "2 rows",
		`DELETE FROM journal WHERE seq = 2`:                     "does not follow",
		`UPDATE journal SET body = 'garbled' WHERE seq = 2`:     "cannot be read",
		`INSERT INTO failures SELECT * FROM orders WHERE n = 1`: "4 rows",
		`UPDATE journal SET body = REPLACE(body, 'bob', 'ann')`: "past a limit",
	} {
		t.Run(found, func(t *testing.T) {
			shop := soldThree(t)
			shop.Exec(statement)
			rig.Contains(t, shop.Audit(), found)
		})
	}
}

func TestTheAuditFindsDamageInTheGateAndARepairMendsIt(t *testing.T) {
	t.Parallel()
	for found, damage := range map[string]string{
		`item "shoe"`:     "HSET items shoe 0\t0\t2\t3\t0\t0\t10000",
		"queued units":    "HSET items shoe 1\t0\t3\t3\t0\t0\t10000",
		`buyer "bob"`:     "HDEL buyers bob",
		"copy of order":   "DEL orders",
		"settings":        "HSET meta limit 0",
		"no queued order": "ZADD pending 1 stray",
		"cannot be read":  "SET items text",
		"not ready":       "SET meta text",
	} {
		t.Run(found, func(t *testing.T) {
			shop := soldThree(t)
			words := strings.Split(damage, " ")
			command := []any{words[0], shop.Key(words[1])}
			for _, word := range words[2:] {
				command = append(command, word)
			}
			rig.Check(t, shop.Redis.Do(t.Context(), command...).Err())
			rig.Contains(t, shop.Audit(), found)
			shop.Admin.Do("POST /v1/sales/kicks/repair", "").Is("200", `{"ok":true,"problems":[]}`)
		})
	}
}
