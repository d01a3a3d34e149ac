package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestTheTokenCommandSetsTheClientID(t *testing.T) {
	term := newTerminal(t, func(c *app.Config) { c.Door.JWTClientID = "storefront" })
	try := func(line string) rig.Reply {
		token := strings.TrimSpace(term.run(line, 0))
		return rig.Caller{T: t, URL: term.Backend.URL, Bearer: token}.Get("/v1/orders/none")
	}
	try("DOORBUSTER_JWT_CLIENT_ID=storefront token ann").Is("order_not_found")
	try("token ann").Is("unauthenticated").Says("client_id")
}

func TestWrongJWKSSettingsAreReportedBeforeASale(t *testing.T) {
	term := newTerminal(t)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"issuer": "idp", "jwks_uri": "/keys"}`)
	}))
	defer provider.Close()
	nowhere := servers.FreeAddress() // this test does not need a reachable MySQL or Redis
	stores := "DOORBUSTER_MYSQL_DSN=ann@tcp(" + nowhere + ")/shop DOORBUSTER_REDIS_URL=redis://" + nowhere

	settings := stores + " DOORBUSTER_JWKS_URL=" + provider.URL
	report := term.run(settings+" doctor", exitFailed)
	rig.Contains(t, singleSpaced(report), "fail JWKS the response is a discovery document", "Check DOORBUSTER_JWKS_URL")
	const api = " api --listen=127.0.0.1:0 --admin-listen=127.0.0.1:0"
	term.run(settings+" DOORBUSTER_JWT_ISSUER=idp"+api, exitFailed, "AUDIENCE or DOORBUSTER_JWT_CLIENT_ID")

	report = term.run(stores+" DOORBUSTER_JWKS_URL=http://"+nowhere+"/?key=hunter2 doctor", exitFailed)
	rig.Contains(t, singleSpaced(report), "fail JWKS")
	rig.Equal(t, "the report contains the secret", strings.Contains(report, "hunter2"), false)
}
