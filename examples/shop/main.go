// Command shop is the least that a shop with its own backend must write: buyer tokens, a page with the kit, a checkout
// and a webhook receiver. Its checkout only pretends to take money. docs/integrating.md explains how to run it.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"time"

	"doorbuster/examples/shop/storefront"
)

type settings struct {
	doorURL, apiKey          string
	jwtSecret, webhookSecret string
	// handleEvent is called once for each event from Doorbuster. If it returns an error, Doorbuster sends the event
	// again.
	handleEvent func(context.Context, event) error
}

func main() {
	const address = "127.0.0.1:3000"
	handler, err := newShop(settings{
		doorURL:       os.Getenv("DOORBUSTER_URL"),
		apiKey:        os.Getenv("DOORBUSTER_API_KEY"),
		jwtSecret:     os.Getenv("DOORBUSTER_JWT_SECRET"),
		webhookSecret: os.Getenv("DOORBUSTER_WEBHOOK_SECRET"),
		handleEvent: func(_ context.Context, e event) error {
			log.Println(e.Type, e.Order.ID) // a real shop would mail the buyer, ship the order or refund a payment
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: address, Handler: handler, ReadTimeout: 10 * time.Second}
	log.Println("the storefront is at http://" + address)
	log.Fatal(server.ListenAndServe())
}

func newShop(config settings) (http.Handler, error) {
	mux := http.NewServeMux()
	pages := &storefront.Storefront{DoorURL: config.doorURL, JWTSecret: config.jwtSecret, Sales: []string{"kicks"}}
	pages.Route(mux)
	pages.RoutePretendCheckout(mux, config.apiKey)
	if config.webhookSecret == "" {
		return mux, nil
	}
	receiver, err := newReceiver(config.webhookSecret, config.handleEvent)
	mux.Handle("POST /webhook", receiver)
	return mux, err
}
