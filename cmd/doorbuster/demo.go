package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/client"
	"doorbuster/cmd/doorbuster/embedded"
	"doorbuster/store"
)

type demoCommand struct {
	Exit bool `env:"DOORBUSTER_DEMO_EXIT" help:"Stop after the sample sales"`

	Listen string `env:"DOORBUSTER_LISTEN" placeholder:"ADDRESS" help:"The door's (127.0.0.1:8080 if that is free)"`

	AdminListen string `env:"DOORBUSTER_ADMIN_LISTEN" placeholder:"ADDRESS" help:"The admin listener's (port 8081)"`
	ShopListen  string `placeholder:"ADDRESS" help:"The example storefront's (port 3001)"`
	ViewerKey   string `env:"DOORBUSTER_VIEWER_KEY" placeholder:"KEY" help:"A key that may only read"`
}

// demo is a running demo, with the secrets that it made for itself.
type demo struct {
	admin, backend client.Client
	signer         client.Signer
	shopURL        string
}

func (c *demoCommand) Run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "doorbuster-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := embedded.OpenSQLite(dir)
	if err != nil {
		return err
	}
	redis, err := embedded.StartRedis()
	if err != nil {
		return err
	}
	defer redis.Close()

	shop, err := new(net.ListenConfig).Listen(ctx, "tcp", listenAddress(ctx, c.ShopListen, "127.0.0.1:3001"))
	if err != nil {
		return err
	}
	defer shop.Close()

	d := demo{signer: client.Signer{Secret: newSecret(), Lifetime: 24 * time.Hour}}
	d.shopURL = "http://" + shop.Addr().String()
	d.admin.Key = newSecret()
	d.backend.Key = newSecret()
	running, err := app.Start(ctx, app.Config{
		Stores: app.Stores{RedisURL: redis.URL, RedisMode: store.Single},
		SQLite: db,
		Admin: app.Admin{
			AdminListen: listenAddress(ctx, c.AdminListen, "127.0.0.1:8081"),
			AdminKey:    d.admin.Key,
			ViewerKey:   c.ViewerKey,
		},
		Door: &app.Door{
			Listen:      listenAddress(ctx, c.Listen, "127.0.0.1:8080"),
			APIKey:      d.backend.Key,
			Tokens:      app.Tokens{JWTSecret: d.signer.Secret},
			MaxQueued:   100_000,
			BuyerRate:   20,
			CORSOrigins: []string{d.shopURL, "http://127.0.0.1:3000"}, // and the example shop, run by itself
		},
		Worker:  &app.Worker{},
		Log:     logging{LogLevel: slog.LevelWarn}.logger(),
		Version: versionName(),
	})
	if err != nil {
		return err
	}
	defer func() { _ = running.Stop() }() // the demo keeps no data
	d.admin.URL = running.AdminURL()
	d.backend.URL = running.DoorURL()

	if err := d.runSampleSale(ctx); err != nil {
		return err
	}
	if err := d.compareSales(ctx); err != nil || c.Exit {
		return err
	}
	defer d.serveShop(shop)()
	if err := d.printInstructions(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	fmt.Println()
	return nil
}

func newSecret() string { return (rand.Text() + rand.Text())[:32] }

// listenAddress returns the one that was given, or else the usual one if it is free.
func listenAddress(ctx context.Context, given, preferred string) string {
	if given != "" {
		return given
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", preferred)
	if err != nil {
		return "127.0.0.1:0"
	}
	defer socket.Close()
	return preferred
}
