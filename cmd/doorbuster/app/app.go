// Package app builds one running process out of the parts, and stops it again.
package app

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"doorbuster/api"
	"doorbuster/api/admin"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
	"doorbuster/worker"
	"doorbuster/worker/webhook"
)

// StopTimeout is how long a process may take over [App.Stop] before it should
// exit all the same. Whatever it then leaves behind, another process finds.
const StopTimeout = 14 * time.Second

// Config says which parts a process runs, and how.
type Config struct {
	Stores
	Admin
	Door   *Door   // nil for no door
	Worker *Worker // nil for no worker

	Ledger  *ledger.Ledger // if set, it stands in for MySQL, and the app owns it
	Log     *slog.Logger
	Version string
}

// App is a running process.
type App struct {
	config  Config
	stores  *Connection
	webhook *webhook.Sender

	doorListener, adminListener *listener
	door                        *api.Door
	worker                      *worker.Worker
	closeWorkerRedis            func() error
}

// Start opens the listeners, waits for the stores until ctx ends, and starts
// the parts. Meanwhile the listeners say that the process is alive but not ready.
func Start(ctx context.Context, c Config) (*App, error) {
	a := &App{config: c}
	if err := a.start(ctx); err != nil {
		a.stop(0)
		return nil, err
	}
	return a, nil
}

func (a *App) start(ctx context.Context) (err error) {
	c := a.config
	if err := c.check(); err != nil {
		return err
	}
	if c.Worker != nil {
		if a.webhook, err = c.Worker.webhook(); err != nil {
			return err
		}
	}
	if c.Door != nil {
		if a.doorListener, err = listen(ctx, c.Door.Listen, c.Log); err != nil {
			return fmt.Errorf("DOORBUSTER_LISTEN: %w", err)
		}
	}
	if c.AdminListen != "" {
		if a.adminListener, err = listen(ctx, c.AdminListen, c.Log); err != nil {
			return fmt.Errorf("DOORBUSTER_ADMIN_LISTEN: %w", err)
		}
	}
	if a.stores, err = Connect(ctx, c.Stores, c.Ledger, c.Log); err != nil {
		return err
	}
	for _, part := range []func() error{a.startWorker, a.startDoor, a.startAdmin} {
		if err := part(); err != nil {
			return err
		}
	}
	c.Log.Info("started", "version", c.Version, "door", a.DoorURL(), "admin", a.AdminURL(), "worker", a.worker != nil)
	return nil
}

func (a *App) startWorker() error {
	c := a.config
	if c.Worker == nil {
		return nil
	}
	client, err := gate.Connect(c.RedisURL, c.RedisMode)
	if err != nil {
		return err
	}
	a.closeWorkerRedis = client.Close
	a.worker, err = worker.Start(worker.Config{Store: a.stores.Store, Queue: a.stores.Queue, Redis: client, Webhook: a.webhook, Log: c.Log})
	return err
}

func (a *App) startDoor() (err error) {
	c := a.config
	if c.Door == nil {
		return nil
	}
	a.door, err = api.New(api.Config{
		Store: a.stores.Store, Queue: a.stores.Queue, Metrics: a.stores.Metrics, Log: c.Log, Version: c.Version,
		APIKey: c.Door.APIKey, MaxQueued: c.Door.MaxQueued, BuyerRate: c.Door.BuyerRate,
		Tokens: api.Tokens{
			Secret: c.Door.JWTSecret, JWKSURL: c.Door.JWKSURL, Issuer: c.Door.JWTIssuer, Audience: c.Door.JWTAudience, Scope: c.Door.JWTScope,
		},
		Origins: c.Door.CORSOrigins,
	})
	if err == nil {
		a.doorListener.serve(a.door)
	}
	return err
}

func (a *App) startAdmin() error {
	if c := a.config; a.adminListener != nil {
		a.adminListener.serve(admin.New(admin.Config{
			Store: a.stores.Store, Queue: a.stores.Queue, Redis: a.stores.Redis, Log: c.Log, Version: c.Version,
			Metrics: a.stores.Metrics, AdminKey: c.AdminKey, ViewerKey: c.ViewerKey,
		}))
	}
	return nil
}

// DoorURL returns the door's address, or "" if there is no door.
func (a *App) DoorURL() string { return a.doorListener.url() }

// AdminURL returns the admin listener's address, or "" if it is off.
func (a *App) AdminURL() string { return a.adminListener.url() }

// Stop fails the readiness checks, serves on while load balancers notice, and
// finishes the work in hand.
func (a *App) Stop() {
	if a.door == nil {
		a.stop(0)
	} else {
		a.stop(a.config.Door.Drain)
	}
}

func (a *App) stop(drain time.Duration) {
	const forTheWorker = 3500 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), max(StopTimeout-forTheWorker, drain+forTheWorker))
	defer cancel()
	a.doorListener.unready()
	a.adminListener.unready()
	time.Sleep(drain)

	var listeners sync.WaitGroup
	listeners.Go(func() { a.adminListener.close(ctx) })
	if a.door != nil {
		a.door.EndWaits()
	}
	a.doorListener.close(ctx)
	if a.door != nil {
		a.door.Close(ctx) // while the worker, if it is ours, still records
	}
	listeners.Wait()

	if a.worker != nil {
		a.worker.Stop()
	}
	if a.closeWorkerRedis != nil {
		_ = a.closeWorkerRedis() // nothing is in flight any more
	}
	if a.stores != nil {
		a.stores.Close()
	}
}
