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
		_ = server.Close() // the demo is over, however that went
		<-served
	}
}

// createShopSales creates the storefront's sales: one that is about to start, one that is open, and a draw.
func (d demo) createShopSales(ctx context.Context) error {
	const day, tenMinutes = 24 * time.Hour, 600
	countdown := demoSale("countdown", "Midnight runner", day, tenMinutes)
	countdown.StartsAt = wire.Time(time.Now().Add(30 * time.Second))
	countdown.WaitingList = true
	lucky := demoSale("lucky", "The collaboration, by draw", day, tenMinutes)
	lucky.DrawAt = wire.Time(time.Now().Add(3 * time.Minute))
	lucky.LimitPerBuyer = 1
	for _, definition := range []wire.NewSale{countdown, lucky, demoSale("kicks", "Spring drop", day, tenMinutes)} {
		if _, err := d.admin.CreateSale(ctx, definition); err != nil {
			return err
		}
	}
	return nil
}
