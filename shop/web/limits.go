package web

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// A limiter has a separate rate limit for each of the 100,000 keys that were used last. Each process counts by itself.
type limiter struct {
	perSecond rate.Limit
	burst     int
	keys      *lru.Cache[string, *rate.Limiter]
}

func newLimiter(perSecond rate.Limit, burst int) *limiter {
	keys, _ := lru.New[string, *rate.Limiter](100_000) // fails only if the size is not positive
	return &limiter{perSecond: perSecond, burst: burst, keys: keys}
}

func (l *limiter) allow(key string, cost int) bool {
	fresh := rate.NewLimiter(l.perSecond, l.burst)
	l.keys.ContainsOrAdd(key, fresh)
	known, _ := l.keys.Get(key)
	return cmp.Or(known, fresh).AllowN(time.Now(), cost)
}

// networkOf returns the visitor's IPv4 address, or the visitor's IPv6 network. It reads X-Forwarded-For from the right,
// and only as far as trusted proxies have written that header. A visitor can put anything into the rest.
func (s *site) networkOf(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the server has written this address
	address := peer.Addr().Unmap()
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		hop = strings.TrimSpace(hop)
		if withPort, err := netip.ParseAddrPort(hop); err == nil {
			hop = withPort.Addr().String()
		}
		next, err := netip.ParseAddr(hop)
		if err != nil {
			break
		}
		if !slices.ContainsFunc(s.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(address) }) {
			if address.IsPrivate() {
				s.Log.Warn(
					"a proxy is not in DOORBUSTER_TRUSTED_PROXIES, so its visitors share one limit",
					"proxy",
					address,
				)
			}
			break
		}
		address = next.Unmap()
	}
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
