package rig

import (
	"context"

	"github.com/go-json-experiment/json"

	"fmt"
	"net/http"
	"regexp"
	"testing"

	"doorbuster/test/servers"
)

// WebDriver is a window in Firefox or WebKit. The tests control these browsers through the WebDriver protocol.
type WebDriver struct {
	t       testing.TB
	session Caller
}

// NewWebDriver starts a browser. The name is "firefox" or "webkit".
func NewWebDriver(t testing.TB, name string) WebDriver {
	t.Helper()
	address := servers.FreeAddress()
	program, capabilities, env := "geckodriver", `{"moz:firefoxOptions": {"args": ["-headless"],
		"prefs": {"network.dns.disabled": true}}}`, []string(nil)
	if name == "webkit" {
		program, capabilities = "WebKitWebDriver", `{}`
		env = []string{"DISPLAY=" + startDisplay(t), "WEBKIT_DISABLE_COMPOSITING_MODE=1", "NO_AT_BRIDGE=1"}
	}
	process := Must(servers.Start(t.TempDir(), env, program, "--port="+servers.Port(address)))(t)
	t.Cleanup(process.Kill)
	Check(t, process.Await(t.Context(), func() error { return servers.Reachable(t.Context(), address) }))

	driver := Caller{T: t, URL: "http://" + address}
	created := driver.Do("POST /session", `{"capabilities": {"alwaysMatch": `+capabilities+`}}`).Is("200")
	driver.URL += "/session/" + valueOf[struct{ SessionID string }](t, created).SessionID
	t.Cleanup(func() {
		// The test's context has already ended, so Caller.Do cannot send this request.
		quit := Must(http.NewRequestWithContext(context.Background(), http.MethodDelete, driver.URL, nil))(t)
		response, err := httpClient.Do(quit)
		Check(t, err)
		Check(t, response.Body.Close())
	})
	return WebDriver{t: t, session: driver}
}

// valueOf returns the result of a WebDriver command.
func valueOf[T any](t testing.TB, r Reply) T {
	t.Helper()
	var result struct{ Value T }
	Check(t, json.Unmarshal([]byte(r.Body), &result, json.MatchCaseInsensitiveNames(true)))
	return result.Value
}

// startDisplay starts a virtual screen, which WebKit needs, and returns the screen's name.
func startDisplay(t testing.TB) string {
	t.Helper()
	screen := Must(servers.Start(t.TempDir(), nil, "Xvfb", "-displayfd", "1", "-screen", "0", "1280x1024x24"))(t)
	t.Cleanup(func() { _ = screen.Stop() }) // the test is over, so the exit status does not matter
	var number string
	Eventually(t, "Xvfb has chosen a display", func() bool {
		number = regexp.MustCompile(`(?m)^\d+$`).FindString(screen.Output())
		return number != ""
	})
	return ":" + number
}

// Navigate opens a page, and waits until it has loaded.
func (w WebDriver) Navigate(address string) {
	w.t.Helper()
	w.session.Do("POST /url", `{"url": `+JSON(address)+`}`).Is("200")
}

// Eval returns the value of a JavaScript expression, as text.
func (w WebDriver) Eval(expression string) string {
	w.t.Helper()
	body := `{"args": [], "script": ` + JSON(`return String(`+expression+`)`) + `}`
	return valueOf[string](w.t, w.session.Do("POST /execute/sync", body).Is("200"))
}

// Tap clicks a point of the screen with the mouse.
func (w WebDriver) Tap(x, y int) {
	w.t.Helper()
	const click = `{"actions": [{"type": "pointer", "id": "mouse", "actions": [
		{"type": "pointerMove", "x": %d, "y": %d, "duration": 0},
		{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]}]}`
	w.session.Do("POST /actions", fmt.Sprintf(click, x, y)).Is("200")
}
