// Command shop is a minimal example of a shop that uses Doorbuster. It has a storefront, a backend that takes payments
// with Stripe Checkout, and a webhook receiver. docs/integrating.md explains how to run it.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"doorbuster/examples/shop/storefront"
)

type settings struct {
	origin                             string // the URL at which buyers reach this shop
	doorURL, apiKey                    string
	jwtSecret, webhookSecret           string
	stripeURL, stripeKey, stripeSecret string

	// The observe callback is called for each event from Doorbuster, after the shop has handled the event.
	observe func(event)
	// The alert callback is called for each problem that the shop's staff must solve by hand.
	alert func(error)
}

func main() {
	const address = "127.0.0.1:3000"
	handler, err := newShop(settings{
		origin:        "http://" + address,
		doorURL:       os.Getenv("DOORBUSTER_URL"),
		apiKey:        os.Getenv("DOORBUSTER_API_KEY"),
		jwtSecret:     os.Getenv("DOORBUSTER_JWT_SECRET"),
		webhookSecret: os.Getenv("DOORBUSTER_WEBHOOK_SECRET"),
		stripeURL:     "https://api.stripe.com",
		stripeKey:     os.Getenv("STRIPE_SECRET_KEY"),
		stripeSecret:  os.Getenv("STRIPE_WEBHOOK_SECRET"),
		observe:       func(e event) { log.Println(e.Type, e.Order.ID) },
		alert:         func(err error) { log.Println("staff must handle this problem:", err) },
	})
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: address, Handler: handler, ReadTimeout: 10 * time.Second}
	log.Println("the storefront is at http://" + address)
	log.Fatal(server.ListenAndServe())
}

type shop struct {
	settings
	pages     *storefront.Storefront
	door      door
	stripe    stripe
	checkouts checkouts
}

func newShop(config settings) (http.Handler, error) {
	client := &http.Client{Timeout: 10 * time.Second}
	s := &shop{
		settings: config,
		pages: &storefront.Storefront{
			DoorURL: config.doorURL, JWTSecret: config.jwtSecret, Sales: []string{"kicks"},
		},
		door:      door{client: client, url: config.doorURL, bearer: config.apiKey},
		stripe:    stripe{client: client, url: config.stripeURL, key: config.stripeKey},
		checkouts: checkouts{byOrder: map[string][]string{}},
	}
	mux := http.NewServeMux()
	s.pages.Route(mux)
	if s.stripeKey == "" {
		s.pages.RoutePretendCheckout(mux, s.apiKey)
	} else {
		if s.stripeSecret == "" || s.webhookSecret == "" {
			return nil, errors.New("with STRIPE_SECRET_KEY, also set STRIPE_WEBHOOK_SECRET (to learn about payments) " +
				"and DOORBUSTER_WEBHOOK_SECRET (to close checkouts and refund payments)")
		}
		mux.HandleFunc("GET /checkout", s.redirectToCheckout)
		mux.HandleFunc("POST /checkout/{order}", s.serveCheckoutURL)
		mux.HandleFunc("POST /stripe", s.handleNotification)
	}
	if s.webhookSecret != "" {
		receiver, err := newReceiver(s.webhookSecret, s.handleEvent)
		if err != nil {
			return nil, err
		}
		mux.Handle("POST /webhook", receiver)
	}
	return mux, nil
}

// handleEvent handles one event from Doorbuster. If handleEvent returns an error, Doorbuster sends the event again.
func (s *shop) handleEvent(ctx context.Context, e event) error {
	var err error
	switch {
	case s.stripeKey == "":
	case e.Type == "payment.refund_due":
		err = s.refundPayment(ctx, e.Order.ID, e.Payment)
	case !e.Order.awaitsPayment():
		err = s.closeCheckouts(ctx, e.Order.ID)
	}
	if isPermanent(err) {
		s.alert(fmt.Errorf("%s of order %s: %w", e.Type, e.Order.ID, err))
	} else if err != nil {
		return err
	}
	s.observe(e)
	return nil
}
