// Package app starts and stops the parts of one Doorbuster process: the door, the admin listener, the worker and the
// shop.
package app

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/shop"
	"doorbuster/shop/storage"

	"doorbuster/api"
	"doorbuster/api/admin"
	"doorbuster/api/auth"
	"doorbuster/intake"
	"doorbuster/internal/sockets"
	"doorbuster/internal/wire"
	"doorbuster/store"
	"doorbuster/worker"
	"doorbuster/worker/webhook"
)

// StopTimeout is how long a process should wait for [App.Stop] to return. After this time, the process exits anyway.
// Other Doorbuster processes then finish the remaining work.
const StopTimeout = 14 * time.Second

// Config selects the parts that a process runs, and contains their settings.
type Config struct {
	Stores
	Admin
	Identities
	Door      *Door   // nil if the process runs no door
	Worker    *Worker // nil if the process runs no worker
	Shop      *Shop   // nil if the process runs no shop
	ShopLogin ShopLogin

	// SQLite is an optional database that replaces MySQL. When the App stops, it closes this database.
	SQLite  *sql.DB
	Log     *slog.Logger
	Version string
}

// App is a running Doorbuster process.
type App struct {
	config     Config
	secrets    secrets
	stores     *Connection
	webhook    *webhook.Sender
	shopConfig shop.Config

	readiness                                 readiness
	doorListener, adminListener, shopListener *listener
	doorServer                                *doorServer
	adminServer, shopServer                   *httpServer
	connectionBudget                          sockets.Budget
	intake                                    *intake.Intake
	door                                      *api.Door
	worker                                    *worker.Worker
	shop                                      *shop.Shop
	taskRedis                                 []redis.UniversalClient // the clients of the asynq servers
}

// Start opens the listeners, waits until MySQL and Redis are reachable, and then starts the configured parts. Start
// stops waiting when ctx ends. During the wait, /healthz succeeds and /readyz fails.
func Start(ctx context.Context, c Config) (*App, error) {
	a := &App{config: c}
	a.readiness.setNotReady(starting)
	if err := a.start(ctx); err != nil {
		return nil, errors.Join(err, a.stop(0))
	}
	return a, nil
}

func (a *App) start(ctx context.Context) (err error) {
	c := a.config
	if err := c.check(); err != nil {
		return err
	}
	if a.secrets, err = c.readSecrets(); err != nil {
		return err
	}
	if c.Worker != nil {
		if a.webhook, err = c.Worker.webhook(); err != nil {
			return err
		}
	}
	if c.Shop != nil {
		if a.shopConfig, err = c.shopConfig(); err != nil {
			return err
		}
	}
	if err := a.openListeners(ctx); err != nil {
		return err
	}
	if a.stores, err = Connect(ctx, c.Stores, c.SQLite, c.Log); err != nil {
		return err
	}
	if err := a.checkIdentitySecret(ctx); err != nil {
		return err
	}
	startDoor := func() error { return a.startDoor(ctx) }
	startShop := func() error { return a.startShop(ctx) }
	for _, part := range []func() error{a.startWorker, startDoor, startShop, a.startAdmin} {
		if err := part(); err != nil {
			return err
		}
	}
	a.readiness.setReady()
	context.AfterFunc(a.stores.Store.Outdated, a.markOutdated)
	c.Log.Info("started", "version", c.Version, "door", a.DoorURL(), "admin", a.AdminURL(), "worker", a.worker != nil,
		"shop", a.shopListener.url(), "max_connections", a.connectionBudget.Door)
	return nil
}

// markOutdated makes /readyz fail. markOutdated is called when the process finds data from a newer release of
// Doorbuster. The process keeps running, so that it can report why it is not ready. Exiting would not help, because the
// process would find the same data after every restart.
func (a *App) markOutdated() {
	cause := context.Cause(a.stores.Store.Outdated)
	a.config.Log.Error("this process is outdated and has stopped writing data", "error", cause)
	a.readiness.setNotReady(cause.Error())
}

func (a *App) openListeners(ctx context.Context) (err error) {
	c := a.config
	if a.connectionBudget, err = sockets.ProcessBudget(); err != nil {
		return err
	}
	if c.Shop != nil {
		connections := a.connectionBudget.Door
		if c.Door != nil {
			connections = a.connectionBudget.TakeFromDoor(connections / 4)
		}
		socket, err := openSocket(ctx, c.Shop.ShopListen, connections)
		if err != nil {
			return fmt.Errorf("DOORBUSTER_SHOP_LISTEN: %w", err)
		}
		a.shopServer = newHTTPServer(socket, &a.readiness, c.Log)
		a.shopListener = listen(socket, a.shopServer, &a.readiness, c.Log)
	}
	if c.Door != nil {
		socket, err := openSocket(ctx, c.Door.Listen, a.connectionBudget.Door)
		if err != nil {
			return fmt.Errorf("DOORBUSTER_LISTEN: %w", err)
		}
		a.doorServer = newDoorServer(socket, &a.readiness, c.Log)
		a.doorListener = listen(socket, a.doorServer, &a.readiness, c.Log)
	}
	if c.AdminListen != "" {
		socket, err := openSocket(ctx, c.AdminListen, a.connectionBudget.Admin)
		if err != nil {
			return fmt.Errorf("DOORBUSTER_ADMIN_LISTEN: %w", err)
		}
		a.adminServer = newHTTPServer(socket, &a.readiness, c.Log)
		a.adminListener = listen(socket, a.adminServer, &a.readiness, c.Log)
	}
	return nil
}

// connectTaskRedis returns a separate Redis client for asynq servers.
func (a *App) connectTaskRedis() (redis.UniversalClient, error) {
	client, err := store.ConnectRedis(a.config.RedisURL, a.config.RedisMode)
	if err == nil {
		a.taskRedis = append(a.taskRedis, client)
	}
	return client, err
}

func (a *App) startWorker() error {
	c := a.config
	if c.Worker == nil {
		return nil
	}
	client, err := a.connectTaskRedis()
	if err != nil {
		return err
	}
	a.worker, err = worker.Start(worker.Config{
		Store:   a.stores.Store,
		Queue:   a.stores.Queue,
		Redis:   client,
		Webhook: a.webhook,
		Log:     c.Log,
	})
	return err
}

func (a *App) startDoor(ctx context.Context) (err error) {
	c := a.config
	if c.Door == nil {
		return nil
	}
	a.intake = intake.New(intake.Config{
		Store:     a.stores.Store,
		Queue:     a.stores.Queue,
		Metrics:   a.stores.Metrics,
		Log:       c.Log,
		MaxQueued: c.Door.MaxQueued,
	})
	if err := a.stores.waitFor(ctx, "MySQL", func() error { return a.intake.LoadBlockList(ctx) }); err != nil {
		return err
	}
	origins := c.Door.origins()
	if c.ShopURL != "" {
		origins = append(origins, c.shopOrigin())
	}
	a.door, err = api.New(api.Config{
		Store:        a.stores.Store,
		Intake:       a.intake,
		Metrics:      a.stores.Metrics,
		Log:          c.Log,
		Version:      c.Version,
		APIKeys:      a.secrets.api,
		IdentityKey:  c.identityKey(),
		BuyerRate:    c.Door.BuyerRate,
		Origins:      origins,
		MaxLongPolls: a.connectionBudget.LongPolls,
		Tokens: auth.TokenRules{
			Secrets:  slices.Collect(maps.Values(a.secrets.jwt)),
			JWKSURL:  c.Door.JWKSURL,
			Issuer:   c.Door.JWTIssuer,
			Audience: c.Door.JWTAudience,
			ClientID: c.Door.JWTClientID,
			Scope:    c.Door.JWTScope,
		},
	})
	if err != nil {
		return err
	}
	a.doorServer.door.Store(a.door)
	return nil
}

func (a *App) startAdmin() error {
	if a.adminListener == nil {
		return nil
	}
	config := admin.Config{
		Store:       a.stores.Store,
		Queue:       a.stores.Queue,
		Servers:     a.stores.Servers,
		Metrics:     a.stores.Metrics,
		Log:         a.config.Log,
		Version:     a.config.Version,
		AdminKeys:   a.secrets.admin,
		ViewerKeys:  a.secrets.viewer,
		IdentityKey: a.config.identityKey(),
		DoorURL:     a.config.DoorURL,
		ShopURL:     a.config.shopOrigin(),
		CheckShop:   a.stores.ShopCheck(a.config.ShopAddress, wire.Or(a.config.Shop, Shop{}).ShopProviders),
	}
	if config.ShopURL != "" {
		config.Metrics.Registry.MustRegister(shop.Health{Tables: storage.New(a.stores.ExtraPool())})
	}
	if a.config.Door != nil {
		config.JWKSURL = a.config.Door.JWKSURL
	}
	a.adminServer.setHandler(admin.New(config))
	return nil
}

// DoorURL returns the door's URL, or "" if the process runs no door.
func (a *App) DoorURL() string { return a.doorListener.url() }

// AdminURL returns the admin listener's URL, or "" if the listener is off.
func (a *App) AdminURL() string { return a.adminListener.url() }

// Stop shuts the process down gracefully. First, /readyz starts to fail. The process still answers requests for the
// time set in Door.Drain, so that load balancers can move traffic away. The process then finishes the work in progress.
// Stop returns an error if the door could not write the receipts for some accepted orders.
func (a *App) Stop() error {
	if a.door == nil {
		return a.stop(0)
	}
	return a.stop(a.config.Door.Drain)
}

// Unwritten returns an error if some accepted orders do not have a receipt in MySQL yet.
func (a *App) Unwritten() error {
	if a.intake == nil {
		return nil
	}
	return a.intake.Unwritten()
}

func (a *App) stop(drain time.Duration) (err error) {
	doorTimeout := max(StopTimeout-worker.StopTime, drain+worker.StopTime)
	ctx, cancel := context.WithTimeout(context.Background(), doorTimeout)
	defer cancel()
	a.readiness.setNotReady(stopping)
	var listeners sync.WaitGroup
	if a.shop != nil {
		listeners.Go(a.shop.StopJobs) // the jobs need this process's door, so they stop first
	}
	time.Sleep(drain)

	listeners.Go(func() { a.adminListener.close(ctx) })
	listeners.Go(func() { a.shopListener.close(ctx) })
	if a.door != nil {
		a.door.EndLongPolls()
	}
	a.doorListener.close(ctx)
	if a.door != nil {
		a.door.Close()
	}
	if a.intake != nil {
		err = a.intake.Close(ctx)
	}
	listeners.Wait()

	if a.worker != nil {
		a.worker.Stop()
	}
	if a.shop != nil {
		a.shop.Close()
	}
	for _, client := range a.taskRedis {
		_ = client.Close() // the asynq servers have stopped, so a failed close loses no data
	}
	if a.stores != nil {
		a.stores.Close()
	}
	return err
}
