package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/logs"
)

//nolint:lll // A struct tag cannot be split across lines.
type logging struct {
	LogLevel  slog.Level `env:"DOORBUSTER_LOG_LEVEL" default:"info" help:"The lowest level that is logged: debug, info, warn or error"`
	LogFormat string     `env:"DOORBUSTER_LOG_FORMAT" default:"text" enum:"text,json" help:"The format of the log: text or json"`
}

func (l logging) logger() *slog.Logger {
	log := logs.New(os.Stderr, l.LogLevel, l.LogFormat == "json")
	redis.SetLogger(redisLog{log})
	return log
}

// redisLog logs the Redis client's own messages at the level "debug". At a higher level, each error would appear in the
// log twice, because Doorbuster already logs the errors that the Redis client returns.
type redisLog struct{ log *slog.Logger }

func (l redisLog) Printf(ctx context.Context, format string, v ...any) {
	l.log.DebugContext(ctx, "redis client", "detail", fmt.Sprintf(format, v...))
}

// serviceSettings contains the common settings of the commands "serve", "api", "worker" and "shop".
type serviceSettings struct {
	app.Stores
	app.Admin
	app.Identities
	Logging logging `embed:""`
}

type serveCommand struct {
	Process serviceSettings `embed:""`
	Door    app.Door        `embed:""`
	Worker  app.Worker      `embed:""`
	Shop    app.Shop        `embed:"" group:"Settings of the shop"`
}

func (c *serveCommand) Run(ctx context.Context) error {
	parts := app.Config{Door: &c.Door, Worker: &c.Worker}
	if c.Process.ShopURL != "" {
		parts.Shop, parts.ShopLogin = &c.Shop, app.ShopLogin{APIKey: c.Door.APIKey, Tokens: c.Door.Tokens}
	}
	return c.Process.run(ctx, parts)
}

type apiCommand struct {
	Process serviceSettings `embed:""`
	Door    app.Door        `embed:""`
}

func (c *apiCommand) Run(ctx context.Context) error {
	return c.Process.run(ctx, app.Config{Door: &c.Door})
}

type workerCommand struct {
	Process serviceSettings `embed:""`
	Worker  app.Worker      `embed:""`
}

func (c *workerCommand) Run(ctx context.Context) error {
	return c.Process.run(ctx, app.Config{Worker: &c.Worker})
}

type shopCommand struct {
	Process serviceSettings `embed:""`
	Login   app.ShopLogin   `embed:""`
	Shop    app.Shop        `embed:""`
}

func (c *shopCommand) Run(ctx context.Context) error {
	return c.Process.run(ctx, app.Config{Shop: &c.Shop, ShopLogin: c.Login})
}

// The method "run" adds the common settings to the configuration, and runs the process until ctx ends.
func (s serviceSettings) run(ctx context.Context, config app.Config) error {
	// The program uses only a few megabytes of heap, so under load the garbage collector would run many times a second.
	// This unused allocation makes the heap look larger, so the collector runs less often. The allocation costs no
	// physical memory, because it is never written.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	log := s.Logging.logger()
	config.Stores, config.Admin, config.Identities = s.Stores, s.Admin, s.Identities
	config.Log, config.Version = log, versionName()
	running, err := app.Start(ctx, config)
	if err != nil && ctx.Err() != nil {
		return nil // a stop signal arrived while the process was waiting for MySQL or Redis
	}
	if err != nil {
		// The message must fit on one line, but the Redis client puts each Sentinel's error on its own line.
		return errors.New(strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	<-ctx.Done()
	log.Info("stopping")
	watchdog := time.AfterFunc(app.StopTimeout, func() {
		if err := running.Unwritten(); err != nil {
			log.Error("shutdown timed out; some accepted orders have no receipt in MySQL yet", "error", err)
			os.Exit(1)
		}
		log.Warn("shutdown timed out; other processes will finish the remaining work")
		os.Exit(0)
	})
	defer watchdog.Stop()
	if err := running.Stop(); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}
