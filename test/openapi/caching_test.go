package openapi_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func isPrivate(header http.Header) bool {
	varies := strings.Contains(strings.Join(header.Values("Vary"), ","), "Authorization")
	return varies && slices.Equal(header.Values("Cache-Control"), []string{"private, no-store"})
}

// The test sends the example request of every route as every kind of caller. A cache may store a response only if it is
// a success, and if every caller gets the same response.
func TestNoCacheMayStoreAResponseThatDependsOnTheCaller(t *testing.T) {
	t.Parallel()
	exampleSale := func(s *wire.NewSale) {
		s.Slug = "example"
		s.DrawAt = wire.Time(time.Now().Add(30 * time.Minute))
		s.LimitPerBuyer = 2
	}
	hide := func(s *wire.NewSale) {
		s.Hidden = true
		s.StartsAt = wire.Time(time.Now().Add(10 * time.Minute))
	}
	cases := []struct {
		name       string
		prepare    func(*rig.Shop)
		wantPublic []string
	}{
		{name: "no sale", prepare: func(*rig.Shop) {}, wantPublic: []string{"get-calendar"}},
		{
			name:       "a hidden sale",
			prepare:    func(shop *rig.Shop) { shop.Open(5, exampleSale, hide) },
			wantPublic: []string{"get-calendar"},
		},
		{
			name: "a sale after its draw",
			prepare: func(shop *rig.Shop) {
				shop.Open(5, exampleSale)
				shop.Recorded(shop.OrderFrom("example", "ann"))
				shop.Admin.Do("PATCH /v1/sales/example", rig.DrawNow).Is("200")
				rig.Eventually(shop.Admin.T, "the draw is made", func() bool {
					return shop.Anyone.Get("/v1/sales/example/draw/list").Status == http.StatusOK
				})
			},
			wantPublic: []string{"get-sale", "get-calendar", "get-draw", "get-draw-list"},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			shop := rig.NewShop(t)
			c.prepare(shop)
			door := rig.Caller{T: t, URL: shop.DirectURL}
			token := rig.Token("example-buyer")
			public := publicOperations(t, examplesOf(t, door), door, "", "wrong", token, servers.APIKey)
			rig.Same(t, "the door's cacheable routes", public, c.wantPublic)
			public = publicOperations(t, examplesOf(t, shop.Admin), shop.Admin, "", servers.ViewerKey, servers.AdminKey)
			rig.Same(t, "the admin listener's cacheable routes", public, nil)

			for _, path := range []string{"/", "/healthz", "/readyz", "/openapi.json", "/docs", "/no-such-route"} {
				rig.Equal(t, path+" at the door is private", isPrivate(door.Get(path).Header), true)
				rig.Equal(t, path+" for operators is private", isPrivate(shop.Admin.Get(path).Header), true)
			}
		})
	}
}

// publicOperations sends each example with each of the bearer tokens. It returns the operations whose responses a cache
// may store.
func publicOperations(t *testing.T, examples []example, server rig.Caller, bearers ...string) (public []string) {
	for _, e := range examples {
		var replies []rig.Reply
		for _, bearer := range bearers {
			server.Bearer = bearer
			replies = append(replies, e.send(t, server))
		}
		if !slices.ContainsFunc(replies, func(r rig.Reply) bool { return !isPrivate(r.Header) }) {
			continue
		}
		public = append(public, e.OperationID)
		for i, reply := range replies {
			// The sale page may change between two requests, so its body is not compared.
			differs := e.OperationID != "get-sale" && reply.Body != replies[0].Body
			if reply.Status != http.StatusOK || differs || isPrivate(reply.Header) {
				t.Errorf("%s may be cached, but the caller %q got %d %s", e.route, bearers[i], reply.Status, reply.Body)
			}
		}
	}
	return public
}
