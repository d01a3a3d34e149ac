package main

import (
	"context"
	"net"
	"net/http"
	"time"

	"doorbuster/examples/shop/storefront"
	"doorbuster/internal/wire"
)

// serveShop serves the example storefront until stop is called.
func (d demo) serveShop(socket net.Listener) (stop func()) {
	pages := &storefront.Storefront{
		DoorURL:   d.backend.URL,
		JWTSecret: d.signer.Secret,
		Sales:     []string{"countdown", "kicks", "lucky"},
	}
	mux := http.NewServeMux()
	pages.Route(mux)
	pages.RoutePretendCheckout(mux, d.backend.Key)
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	served := make(chan error)
	go func() { served <- server.Serve(socket) }()
	return func() {
		_ = server.Close() // the demo is exiting, so an error does not matter
		<-served
	}
}

// createShopSales creates three sales for the example storefront: a sale that starts in 30 s, a sale with a draw, and
// an open sale.
func (d demo) createShopSales(ctx context.Context) error {
	const day, tenMinutes = 24 * time.Hour, 600
	countdown := demoSale("countdown", "Midnight runner", day, tenMinutes)
	countdown.StartsAt = wire.Time(time.Now().Add(30 * time.Second))
	countdown.WaitingList = true
	lucky := demoSale("lucky", "Limited edition raffle", day, tenMinutes)
	lucky.DrawAt = wire.Time(time.Now().Add(3 * time.Minute))
	lucky.LimitPerBuyer = 1
	for _, definition := range []wire.NewSale{countdown, lucky, demoSale("kicks", "Spring drop", day, tenMinutes)} {
		if _, err := d.admin.CreateSale(ctx, definition); err != nil {
			return err
		}
	}
	return nil
}
