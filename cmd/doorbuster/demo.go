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
	"doorbuster/cmd/doorbuster/embedded"
	"doorbuster/internal/client"
	"doorbuster/store"
)

//nolint:lll // A struct tag cannot be split across lines.
type demoCommand struct {
	Exit bool `env:"DOORBUSTER_DEMO_EXIT" help:"Exit after the sample sales have finished, instead of continuing to run"`

	Listen string `env:"DOORBUSTER_LISTEN" placeholder:"ADDRESS" help:"The host and port of the door (the public HTTP server). The default is 127.0.0.1:8080, or a free port if 8080 is in use"`

	AdminListen string `env:"DOORBUSTER_ADMIN_LISTEN" placeholder:"ADDRESS" help:"The host and port of the admin listener, which serves the console. The default is 127.0.0.1:8081, or a free port if 8081 is in use"`
	ShopListen  string `placeholder:"ADDRESS" help:"The host and port of the shop. The default is 127.0.0.1:8082, or a free port if 8082 is in use"`
	ViewerKey   string `env:"DOORBUSTER_VIEWER_KEY" placeholder:"KEY" help:"A read-only key for the admin listener. By default, the demo has no such key"`
}

// The demo type contains the HTTP clients of a running demo. The clients' keys and the JWT secret are generated each
// time the demo starts.
type demo struct {
	admin, backend    client.Client
	signer            client.Signer
	shopURL, inboxURL string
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

	pretended, err := startStandIns(ctx)
	if err != nil {
		return err
	}
	defer pretended.close()
	shop, err := pretended.shopSettings(listenAddress(ctx, c.ShopListen, "127.0.0.1:8082"), dir)
	if err != nil {
		return err
	}

	d := demo{signer: client.Signer{Secret: newSecret(), Lifetime: 24 * time.Hour}}
	d.shopURL, d.inboxURL = loopbackURL(shop.ShopListen), pretended.url+"/inbox"
	d.admin.Key = newSecret()
	d.backend.Key = newSecret()
	doorAddress := listenAddress(ctx, c.Listen, "127.0.0.1:8080")
	running, err := app.Start(ctx, app.Config{
		Stores:     app.Stores{RedisURL: redis.URL, RedisMode: store.Single},
		SQLite:     db,
		Identities: app.Identities{IdentitySecret: newSecret()},
		Admin: app.Admin{
			AdminListen: listenAddress(ctx, c.AdminListen, "127.0.0.1:8081"),
			AdminKey:    d.admin.Key,
			ViewerKey:   c.ViewerKey,
			DoorURL:     loopbackURL(doorAddress),
			ShopAddress: app.ShopAddress{ShopURL: d.shopURL},
		},
		Door: &app.Door{
			Listen:    doorAddress,
			APIKey:    d.backend.Key,
			Tokens:    app.Tokens{JWTSecret: d.signer.Secret},
			MaxQueued: 100_000,
			BuyerRate: 20,
			// Also allow port 3000, which examples/shop uses.
			CORSOrigins: []string{"http://127.0.0.1:3000"},
		},
		Worker:    &app.Worker{},
		Shop:      shop,
		ShopLogin: app.ShopLogin{APIKey: d.backend.Key, Tokens: app.Tokens{JWTSecret: d.signer.Secret}},
		Log:       logging{LogLevel: slog.LevelWarn}.logger(),
		Version:   versionName(),
	})
	if err != nil {
		return err
	}
	defer func() { _ = running.Stop() }() // the demo's data is deleted anyway, so an error does not matter
	d.admin.URL = running.AdminURL()
	d.backend.URL = running.DoorURL()

	if err := d.runSampleSale(ctx); err != nil {
		return err
	}
	if err := d.compareSales(ctx); err != nil || c.Exit {
		return err
	}
	if err := d.printInstructions(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	fmt.Println()
	return nil
}

func newSecret() string { return (rand.Text() + rand.Text())[:32] }

// listenAddress returns the address that the user has given. If the user gave no address, it returns the preferred
// address, or another loopback address if the preferred address is in use. It replaces port 0 with a free port, because
// the shop must know its own address and the door's address before it starts.
func listenAddress(ctx context.Context, given, preferred string) string {
	candidates := []string{preferred, "127.0.0.1:0"}
	if given != "" {
		candidates = []string{given}
	}
	for _, address := range candidates {
		if socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address); err == nil {
			defer socket.Close()
			return socket.Addr().String()
		}
	}
	return candidates[0] // the listener reports the error
}

// loopbackURL returns the URL at which a browser on this machine reaches a listener.
func loopbackURL(address string) string {
	host, port, _ := net.SplitHostPort(address) // the listener reports an invalid address
	if ip := net.ParseIP(host); ip == nil || ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
