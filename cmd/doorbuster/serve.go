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

type logging struct {
	LogLevel  slog.Level `env:"DOORBUSTER_LOG_LEVEL" default:"info" help:"debug, info, warn or error"`
	LogFormat string     `env:"DOORBUSTER_LOG_FORMAT" default:"text" enum:"text,json" help:"text or json"`
}

func (l logging) logger() *slog.Logger {
	log := logs.New(os.Stderr, l.LogLevel, l.LogFormat == "json")
	redis.SetLogger(redisLog{log})
	return log
}

// redisLog demotes the client's own lines: their errors reach us anyway.
type redisLog struct{ log *slog.Logger }

func (l redisLog) Printf(ctx context.Context, format string, v ...any) {
	l.log.DebugContext(ctx, "redis client", "detail", fmt.Sprintf(format, v...))
}

// serviceSettings is the settings that every long-running command has.
type serviceSettings struct {
	app.Stores
	app.Admin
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
	// The live heap is a few megabytes, so under load the collector would run many
	// times a second. This makes it wait for more garbage; its pages are never touched.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	log := s.Logging.logger()
	running, err := app.Start(ctx, app.Config{
		Stores: s.Stores, Admin: s.Admin, Door: door, Worker: worker, Log: log, Version: versionName(),
	})
	if err != nil && ctx.Err() != nil {
		return nil // told to stop while waiting for a server
	}
	if err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), "\n", "; ")) // each Sentinel's error has a line of its own
	}
	<-ctx.Done()
	log.Info("stopping")
	watchdog := time.AfterFunc(app.StopTimeout, func() {
		if err := running.Unwritten(); err != nil {
			log.Error("stopped too early", "error", err)
			os.Exit(1)
		}
		log.Warn("stopped with work in hand, which the other processes will find")
		os.Exit(0)
	})
	defer watchdog.Stop()
	if err := running.Stop(); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}
