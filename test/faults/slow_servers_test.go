package faults_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"doorbuster/internal/client"
	"doorbuster/store/cached"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// Some requests need several steps, and each step has its own timeout. For example, a door that has just started checks
// the slug before it does a request's real work. With slow servers, all steps together must fit into five seconds.
func TestADoorAnswersInTimeWhileBothServersAreSlow(t *testing.T) {
	t.Parallel()
	stores, _ := rig.StoresOnDisk(t)
	running := stores.Run("serve")
	running.Open(50, rig.Limit(50))
	for range cached.ListedOrders + 1 { // the door sends a list of this length in pieces
		running.Buy("ann")
	}
	running.Open(50, rig.Named("own"), rig.InShop)
	mysqlLink, viaMySQLLink := stores.MySQLLink()
	redisLink, viaRedisLink := stores.RedisLink()
	idp := rig.NewProvider(t, 2*time.Second)
	newDoor := stores.Run("api", viaMySQLLink, viaRedisLink)
	usedDoor := stores.Run("api", viaMySQLLink, viaRedisLink,
		"DOORBUSTER_JWKS_URL="+idp.URL, "DOORBUSTER_JWT_ISSUER=idp", "DOORBUSTER_JWT_AUDIENCE=shop")
	withNewKey := usedDoor.Anyone // the door must fetch the provider's keys to verify this caller's token
	withNewKey.Bearer = idp.Rotate("new")(nil)
	// The door must read the sale, to check that a token from the shop is valid there. This caller has a separate door,
	// because other requests can make that read fail. The order would then end after its first step.
	shopDoor := stores.Run("api", viaMySQLLink, viaRedisLink)
	fromShop := shopDoor.Anyone
	fromShop.Bearer = client.Signer{Secret: servers.JWTSecret, ShopOnly: true, Lifetime: time.Hour}.Token("cat")
	const page, list = "/v1/sales/kicks", "/v1/sales/kicks/orders?buyer=ann"
	usedDoor.Backend.Get(list).Is("200")
	shopDoor.Anyone.Get("/v1/sales/own").Is("200")
	for _, door := range []rig.Process{newDoor, usedDoor, shopDoor} {
		rig.AtOnce(30, func(int) rig.Reply { return door.Anyone.Get("/readyz") }) // opens connections to the servers
	}
	undoMySQL := rig.Must(mysqlLink.Delay(t.Context(), 10*time.Second))(t)
	undoRedis := rig.Must(redisLink.Delay(t.Context(), 1750*time.Millisecond))(t)
	defer func() { rig.Check(t, errors.Join(undoMySQL(), undoRedis())) }()

	type request struct {
		name string
		send func() rig.Reply
	}
	requests := []request{
		{"the page at a new door", func() rig.Reply { return newDoor.Anyone.Get(page) }},
		{"an order at a new door", func() rig.Reply { return newDoor.Order("bob") }},
		{"an order from the shop", func() rig.Reply { return fromShop.Order("own", "key", `{"sku": "shoe"}`) }},
		{"a long list of orders", func() rig.Reply { return usedDoor.Backend.Get(list) }},
		{"an order with a new key", func() rig.Reply { return withNewKey.Order(rig.Slug, "key", `{"sku": "shoe"}`) }},
		{"a list with a new key", func() rig.Reply { return withNewKey.Get("/v1/orders") }},
	}
	// A door reads only a few lists of sales at once, so some of these requests must first wait for their turn.
	sales := request{"the list of sales", func() rig.Reply { return usedDoor.Backend.Get("/v1/sales") }}
	requests = append(requests, slices.Repeat([]request{sales}, 8)...)

	rig.AtOnce(len(requests), func(i int) rig.Reply {
		start := time.Now()
		reply := requests[i].send()
		if took := time.Since(start); took >= 5*time.Second {
			t.Errorf("%s took %v", requests[i].name, took)
		}
		if reply.Status >= http.StatusBadRequest && reply.Status != http.StatusServiceUnavailable {
			t.Errorf("%s got the answer %s", requests[i].name, reply.Outcome())
		}
		return reply
	})
}
