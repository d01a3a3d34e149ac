package main

import (
	"context"
	"embed"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/pretend"
	"doorbuster/internal/wire"
)

// demoTheme contains the pictures of the demo's sales.
//
//go:embed demo_theme
var demoTheme embed.FS

// standIns are the pretend mail server and the pretend Stripe of the demo's shop.
type standIns struct {
	inbox   *pretend.Inbox
	url     string
	server  *http.Server
	serving sync.WaitGroup
}

func startStandIns(ctx context.Context) (*standIns, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &standIns{url: "http://" + socket.Addr().String()}
	if s.inbox, err = pretend.StartInbox(ctx); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	stripe := pretend.NewStripe(s.url)
	s.inbox.Route(stripe.ServeMux)
	s.server = &http.Server{Handler: stripe, ReadTimeout: 10 * time.Second}
	s.serving.Go(func() { _ = s.server.Serve(socket) }) // Serve returns an error when the server is closed
	return s, nil
}

func (s *standIns) close() {
	_ = s.server.Close() // the demo is exiting, so an error does not matter
	s.serving.Wait()
	s.inbox.Close()
}

// shopSettings returns the settings of the demo's shop. It writes the shop's theme into the given empty folder.
func (s *standIns) shopSettings(listen, folder string) (*app.Shop, error) {
	if err := os.CopyFS(folder, demoTheme); err != nil {
		return nil, err
	}
	folder = filepath.Join(folder, "demo_theme")
	words := "banner: This is a demo. Open its inbox to read the mails.\nbanner_url: " + s.url + "/inbox\n"
	return &app.Shop{
		ShopListen: listen,
		ShopName:   "Demo Shoes",
		ShopSecret: newSecret(),
		ShopTheme:  folder,
		MailRate:   10,
		ShopProviders: app.ShopProviders{
			SMTPURL: s.inbox.URL, MailFrom: "drop@shoes.example", StripeKey: pretend.StripeKey, StripeURL: s.url,
		},
	}, os.WriteFile(filepath.Join(folder, "words.yml"), []byte(words), 0o600)
}

// createShopSales creates three sales in the shop: a sale with a draw, an open sale, and a sale that starts in 30 s.
func (d demo) createShopSales(ctx context.Context) error {
	const day, tenMinutes = 24 * time.Hour, 600
	lucky := demoSale("lucky", "Limited edition raffle", day, tenMinutes)
	lucky.DrawAt = wire.Time(time.Now().Add(3 * time.Minute))
	lucky.LimitPerBuyer = 1
	lucky.Description = "Enter before the draw. If you win, you get a mail with a link to pay."
	kicks := demoSale("kicks", "Spring drop", day, tenMinutes)
	kicks.Description = "The first buyers get these shoes. You have ten minutes to pay."
	countdown := demoSale("countdown", "Midnight runner", day, tenMinutes)
	countdown.StartsAt = wire.Time(time.Now().Add(30 * time.Second))
	countdown.WaitingList = true
	countdown.Description = "If your size is sold out, you can join the waiting list."
	for _, definition := range []wire.NewSale{lucky, kicks, countdown} {
		definition.Shop = &wire.Shop{ShipTo: []string{"DE", "AT"}, Shipping: 495}
		definition.ImageURL = d.shopURL + "/theme/assets/" + definition.Slug + ".svg"
		if _, err := d.admin.CreateSale(ctx, definition); err != nil {
			return err
		}
	}
	return nil
}
