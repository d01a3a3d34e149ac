package faults_test

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// payThroughAnOutage checks that 20 buyers keep their units if they send their payments in time. The buyers pay during
// an outage, and retry every 5 s. The outage lasts longer than the payment window plus the grace period. Meanwhile, new
// buyers try to order the same units.
func payThroughAnOutage(t *testing.T, stores *rig.Stores, begin, end func()) {
	p := stores.Run("serve")
	p.Open(20, rig.Window(6), rig.Grace(2))
	orders := rig.AtOnce(20, func(i int) wire.Order { return p.Buy(fmt.Sprint("buyer-", i)) })

	begin()
	time.AfterFunc(11*time.Second, end)
	paid := make(chan []rig.Reply)
	go func() {
		paid <- rig.AtOnce(len(orders), func(i int) rig.Reply {
			for t.Context().Err() == nil {
				if reply := p.Pay(orders[i].ID, "a"); reply.Status != http.StatusServiceUnavailable {
					return reply
				}
				time.Sleep(5 * time.Second)
			}
			return rig.Reply{}
		})
	}()
	for {
		select {
		case replies := <-paid:
			for _, reply := range replies {
				reply.Is("200").Has(`{"order": {"status": "confirmed", "version": 3}}`)
			}
			return
		case <-time.After(100 * time.Millisecond):
			rig.Equal(t, "a newcomer is accepted", p.Order("newcomer").Status == http.StatusAccepted, false)
		}
	}
}

func TestBuyersWhoPayInTimeWhileRedisIsFrozenKeepTheirUnits(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	freeze := func() { redis.Signal(syscall.SIGSTOP) }
	thaw := func() { redis.Signal(syscall.SIGCONT) }
	payThroughAnOutage(t, rig.StoresWith(t, redis.URL(), store.Single), freeze, thaw)
}

func TestBuyersWhoPayInTimeWhileMySQLIsReadOnlyKeepTheirUnits(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	mysql := rig.Must(servers.StartMySQL(t.Context(), t.TempDir(), servers.FastMySQLArgs()...))(t)
	t.Cleanup(mysql.Close)
	stores := rig.StoresOn(t, mysql.DSN(), redis.URL(), store.Single)
	stores.LimitedUser()
	readOnly := func() { stores.Exec(`SET GLOBAL read_only = 1`) }
	writable := func() { stores.Exec(`SET GLOBAL read_only = 0`) }
	payThroughAnOutage(t, stores, readOnly, writable)
}

func TestNothingExpiresWhileNoDoorCanTakeAPayment(t *testing.T) {
	stores := newStores(t)
	worker := stores.Run("worker")
	door := stores.Run("api")
	door.Open(5, rig.Window(3))
	id := door.Buy("ann").ID
	door.Kill()
	time.Sleep(6 * time.Second) // wait until the payment deadline has passed
	rig.Equal(t, "unpaid", stores.Count(`SELECT COUNT(*) FROM orders WHERE status = 'unpaid'`), 1)
	rig.Equal(t, "sales whose expiry is suspended", worker.Metric("doorbuster_expiry_held_sales"), 1)
	stores.Run("api").Await(id, sale.Expired)
}

// Payment deadlines must follow the database's clock, not the worker's clock. To make the two clocks differ, this test
// freezes the database's clock at one hour in the past. (A test cannot change a process's clock.)
func TestDeadlinesUseTheDatabaseClock(t *testing.T) {
	stores := newStores(t)
	stoppedAt := time.Now().Add(-time.Hour).Truncate(time.Second)
	p := stores.Run("serve", fmt.Sprintf("DOORBUSTER_MYSQL_DSN=%s?timestamp=%d", stores.MySQLDSN, stoppedAt.Unix()))
	p.Open(5, rig.Window(1))
	o := p.Buy("ann")
	rig.Equal(t, "pay_by", rig.Time(t, o.PayBy).Sub(stoppedAt).Round(time.Second), time.Second)
	time.Sleep(3 * time.Second) // a worker that used its own clock would expire the order during this time
	p.Poll(o.ID).Has(`{"status": "unpaid"}`)
}

func TestNothingExpiresWhileATriggerBreaksPayments(t *testing.T) {
	stores := newStores(t)
	shop := stores.Start()
	shop.Open(5, rig.Window(4))
	stores.Exec(`CREATE TRIGGER broken AFTER UPDATE ON orders FOR EACH ROW
		IF NEW.status = 'confirmed' THEN SIGNAL ` + rig.MissingTable + `; END IF`)
	id := shop.Buy("ann").ID
	for range 7 {
		shop.Pay(id, "a").Is("internal")
		time.Sleep(time.Second)
	}
	stores.Exec(`DROP TRIGGER broken`)
	shop.Pay(id, "a").Is("200").Has(`{"order": {"status": "confirmed", "version": 3}}`)
}
