package rig

import (
	"net/http"
	"os"
	"strings"

	"doorbuster/test/servers"
)

// Proxy returns the name of the proxy that stands in front of every door in this test run. The result is "nginx" under
// "make test-nginx", "varnish" under "make test-varnish", and empty otherwise.
func Proxy() string { return os.Getenv("DOORBUSTER_TEST_PROXY") }

// proxied returns the URL that tests use for a door. If the test run has a [Proxy], proxied starts that proxy in front
// of the door, and returns the proxy's URL.
func (s *Stores) proxied(doorURL string) string {
	if Proxy() == "" || doorURL == "" {
		return doorURL
	}
	start := servers.StartNginx
	if Proxy() == "varnish" {
		start = servers.StartVarnish
	}
	proxy, url, err := start(s.t.Context(), s.t.TempDir(), doorURL)
	Check(s.t, err)
	s.t.Cleanup(proxy.Kill)
	return url
}

// FromCache reports whether Varnish has sent the reply from its cache. In that case, the header X-Varnish contains the
// numbers of two requests: this request, and the request that filled the cache.
func FromCache(header http.Header) bool { return strings.Contains(header.Get("X-Varnish"), " ") }
