package faults_test

import (
	"fmt"
	"testing"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
)

// While MySQL is unreachable, a door may respond with 202 only after Redis has written the order to disk.

func TestNoOrderIsAcceptedWhileMySQLIsUnreachableAndRedisKeepsNothingOnDisk(t *testing.T) {
	stores := newStores(t)
	link, viaLink := stores.MySQLLink()
	door := stores.Run("api", viaLink)
	door.Open(5)
	const order = `{"buyer": "ann", "sku": "shoe"}`
	door.Backend.Order(rig.Slug, "before", order).Is("202")
	link.Cut()
	// The second request repeats the first, with the same idempotency key.
	for range 2 {
		door.Backend.Order(rig.Slug, "during", order).Is("unavailable")
	}
	door.Backend.Order(rig.Slug, "before", order).Is("unavailable")

	rig.Check(t, link.Restore())
	rig.Eventually(t, "the retry finds the order", func() bool {
		return door.Backend.Order(rig.Slug, "during", order).Outcome() == "200"
	})
	rig.Equal(t, "available", door.Available(), 3)
	rig.Check(t, door.Doorbuster.Stop())
}

func TestOrdersFromAnOutageOfMySQLSurviveTheLossOfTheirDoorAndARestartOfRedis(t *testing.T) {
	t.Parallel()
	for _, sync := range []string{"always", "everysec"} {
		t.Run(sync, func(t *testing.T) {
			t.Parallel()
			redis := rig.PrivateRedis(t, "--appendonly", "yes", "--appendfsync", sync)
			stores := rig.StoresWith(t, redis.URL(), store.Single)
			link, viaLink := stores.MySQLLink()
			door := stores.Run("api", viaLink)
			door.Open(100)
			link.Cut()
			replies := rig.AtOnce(50, func(i int) rig.Reply { return door.Order(fmt.Sprint("buyer-", i)) })
			rig.Equal(t, "accepted", rig.Tally(replies)["202"], 50)

			redis.Kill()
			rig.Equal(t, "the door exits with an error", door.Doorbuster.Stop() != nil, true)
			rig.Contains(t, door.Output(), "50 accepted orders have no receipt")
			rig.Check(t, redis.Restart())
			shop := stores.Start()
			for _, reply := range replies {
				shop.Await(reply.Order().ID, sale.Confirmed)
			}
		})
	}
}
