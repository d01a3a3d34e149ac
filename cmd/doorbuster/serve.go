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

// serviceSettings contains the common settings of the commands "serve", "api" and "worker".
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
}

func (c *serveCommand) Run(ctx context.Context) error { return c.Process.run(ctx, &c.Door, &c.Worker) }

type apiCommand struct {
	Process serviceSettings `embed:""`
	Door    app.Door        `embed:""`
}

func (c *apiCommand) Run(ctx context.Context) error { return c.Process.run(ctx, &c.Door, nil) }

type workerCommand struct {
	Process serviceSettings `embed:""`
	Worker  app.Worker      `embed:""`
}

func (c *workerCommand) Run(ctx context.Context) error { return c.Process.run(ctx, nil, &c.Worker) }

func (s serviceSettings) run(ctx context.Context, door *app.Door, worker *app.Worker) error {
	// The program uses only a few megabytes of heap, so under load the garbage collector would run many times a second.
	// This unused allocation makes the heap look larger, so the collector runs less often. The allocation costs no
	// physical memory, because it is never written.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	log := s.Logging.logger()
	running, err := app.Start(ctx, app.Config{
		Stores: s.Stores, Admin: s.Admin, Identities: s.Identities, Door: door, Worker: worker,
		Log: log, Version: versionName(),
	})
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
