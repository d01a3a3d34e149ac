package api_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// tryToken tests whether the door accepts a token, by asking for an unknown order. If the token is accepted, the reply
// is the error "order_not_found".
func tryToken(t *testing.T, shop *rig.Shop, token string) rig.Reply {
	return withToken(t, shop, token).Get("/v1/orders/none")
}

func TestTheRateLimitOfOneBuyerDoesNotAffectOtherCallers(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, func(c *app.Config) { c.Door.BuyerRate = 2 })
	start := time.Now()
	tally := rig.Tally(rig.AtOnce(30, func(int) rig.Reply { return tryToken(t, shop, rig.Token("ann")) }))
	admitted := tally["order_not_found"]
	const burst = 4
	refilled := int(2 * time.Since(start).Seconds())
	withinRate := burst <= admitted && admitted <= burst+refilled
	if !withinRate || tally["rate_limited"] != 30-admitted {
		t.Errorf("got %v", tally)
	}
	tryToken(t, shop, rig.Token("bob")).Is("order_not_found")
	backend := rig.AtOnce(30, func(int) rig.Reply { return tryToken(t, shop, servers.APIKey) })
	wantTally(t, backend, map[string]int{"order_not_found": 30})
	rig.Eventually(t, "ann's requests are allowed again", func() bool {
		return tryToken(t, shop, rig.Token("ann")).Outcome() == "order_not_found"
	})
}

func TestCORSAllowsOnlyListedOrigins(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, func(c *app.Config) { c.Door.CORSOrigins = []string{"https://shop.example/"} })
	allowedOrigin := func(shop *rig.Shop, origin string) string {
		preflight := shop.Anyone.Do("OPTIONS /v1/sales/kicks/orders", "",
			"Origin: "+origin,
			"Access-Control-Request-Method: POST",
			"Access-Control-Request-Headers: authorization,content-type,idempotency-key",
		)
		return preflight.Header.Get("Access-Control-Allow-Origin")
	}
	rig.Equal(t, "listed", allowedOrigin(shop, "https://shop.example"), "https://shop.example")
	rig.Equal(t, "another", allowedOrigin(shop, "https://other.example"), "")
	rig.Equal(t, "by default", allowedOrigin(shop.Start(), "https://shop.example"), "")
	reply := shop.Anyone.Get("/v1/orders/none", "Origin: https://shop.example")
	rig.Contains(t, reply.Header.Get("Access-Control-Expose-Headers"), "Location", "Retry-After", "Date")
}

// sendAndStall sends only the start of a request. It returns everything that the door writes until the door closes the
// connection.
func sendAndStall(t *testing.T, shop *rig.Shop, start string) string {
	address := strings.TrimPrefix(shop.Backend.URL, "http://")
	connection := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", address))(t)
	defer connection.Close()
	rig.Check(t, connection.SetDeadline(time.Now().Add(time.Minute)))
	rig.Must(io.WriteString(connection, start))(t)
	return string(rig.Must(io.ReadAll(connection))(t))
}

func TestSlowClientsAreDisconnected(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	const head = "POST /v1/sales/kicks/orders HTTP/1.1\r\n" +
		"Host: door\r\n" +
		"Authorization: Bearer " + servers.APIKey + "\r\n"
	var inHeaders, inBody string
	var clients sync.WaitGroup
	clients.Go(func() { inHeaders = sendAndStall(t, shop, head) })
	clients.Go(func() { inBody = sendAndStall(t, shop, head+"Content-Length: 100\r\n\r\n{") })
	clients.Wait()
	rig.Equal(t, "without headers", inHeaders, "")

	response, err := http.ReadResponse(bufio.NewReader(strings.NewReader(inBody)), nil)
	rig.Check(t, err)
	defer response.Body.Close()
	rig.Equal(t, "without a body", response.StatusCode, http.StatusRequestTimeout)
	problem := rig.Must(io.ReadAll(response.Body))(t)
	rig.HasJSON(t, string(problem), `{"code": "invalid_request"}`)
}
