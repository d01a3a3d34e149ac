package api_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

func TestVarnishCachesThePublicPathsAndNothingElse(t *testing.T) {
	t.Parallel()
	if rig.Proxy() != "varnish" {
		t.Skip("needs Varnish: run make test-varnish")
	}
	shop := rig.NewShop(t)
	shop.Open(5, rig.DrawIn(time.Minute))
	shop.Open(5, rig.Named("secret"), func(s *wire.NewSale) {
		s.Hidden = true
		s.StartsAt = wire.Time(time.Now().Add(10 * time.Minute))
	})
	order := shop.Buy("ann")
	shop.Change(rig.DrawNow).Is("200")
	shop.AwaitDraw()

	public := []string{"/v1/sales/kicks", "/v1/sales/kicks/draw", "/v1/sales/kicks/draw/list", "/kit/doorbuster.js"}
	for _, path := range public {
		rig.Eventually(t, path+" is cached", func() bool {
			return rig.FromCache(shop.Anyone.Do("GET "+path+"?utm_source=mail", "", "Cookie: a=b").Is("200").Header)
		})
	}
	private := []string{
		"/v1/sales/kicks/orders?buyer=ann", "/v1/sales/kicks/events", "/v1/orders/" + string(order.ID),
		"/v1/sales", "/v1/sales/secret", "/v1/sales/unknown", "/v1/time",
	}
	callers := []rig.Caller{shop.Backend, shop.Buyer("ann"), shop.Buyer("bob"), shop.Anyone, shop.Anyone}
	for _, path := range private {
		for _, caller := range callers {
			rig.Equal(t, path+" is cached", rig.FromCache(caller.Do("GET "+path, "").Header), false)
		}
	}
	shop.Anyone.Get("/v1/sales/secret").Is("sale_not_found")
	shop.Buyer("bob").Get("/v1/sales/kicks/orders").Has(`{"orders": []}`)
}

func TestALongPollEndsBeforeAProxyWouldEndIt(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList)
	waiting := shop.Buy("ann")
	start := time.Now()
	shop.Buyer("ann").Get("/v1/orders/"+string(waiting.ID)+"?after=2", "Prefer: wait=20").Is("200")
	if took := time.Since(start); took < 10*time.Second || took >= 15*time.Second {
		t.Errorf("the long poll took %v", took)
	}
}

func TestALoadBalancerMayCheckTheRootPath(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Anyone.Get("/").Is("200")
	shop.Anyone.Do("HEAD /", "").Is("200")
}

func TestAnyoneMayReadTheTime(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	before := time.Now().Add(-100 * time.Millisecond)
	reply := shop.Anyone.Get("/v1/time", "Origin: https://shop.example").Is("200")
	rig.Equal(t, "origins", reply.Header.Get("Access-Control-Allow-Origin"), "*")
	now := rig.Time(t, rig.Decode[wire.Clock](reply).Now)
	if now.Before(before) || time.Until(now) > 100*time.Millisecond {
		t.Errorf("the door's time is %v", now)
	}
}

func TestBothListenersAcceptSixteenKibibytesOfHeadersAndNoMore(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	for _, caller := range []rig.Caller{{T: t, URL: shop.DirectURL}, shop.Admin} {
		cookie := func(size int) string { return "Cookie: " + strings.Repeat("c", size) }
		rig.Equal(t, "status", caller.Get("/healthz", cookie(16<<10), "Connection: close").Status, 431)
		rig.Equal(t, "status", caller.Get("/healthz", cookie(16_000)).Status, 200)
	}
}

func TestTheSalePageIsCompressedForClientsThatAcceptGzip(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, func(s *wire.NewSale) {
		for i := range 100 {
			s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint("size-", i), Stock: 1})
		}
	})
	const path = "/v1/sales/kicks"
	plain := shop.Anyone.Get(path, "Accept-Encoding: identity").Is("200")
	compressed := shop.Anyone.Get(path, "Accept-Encoding: gzip, br").Is("200")
	rig.Equal(t, "Vary", compressed.Header.Get("Vary"), "Accept-Encoding")
	rig.Equal(t, "it is much smaller", len(compressed.Body) < len(plain.Body)/5, true)
	unpacked := rig.Must(io.ReadAll(rig.Must(gzip.NewReader(strings.NewReader(compressed.Body)))(t)))(t)
	rig.Equal(t, "the unpacked page", string(unpacked), plain.Body)
	shop.Anyone.Get(path, "If-None-Match: "+compressed.Header.Get("ETag")).Is("304")
}
