package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/client"
	"doorbuster/test/servers"
)

// The function `tokens` signs n buyer tokens in advance, so that the signing time is not part of the measurement.
func tokens(n int, buyer func(int) string) []string {
	signer := client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour}
	list := make([]string, n)
	for i := range list {
		list[i] = signer.Token(buyer(i))
	}
	return list
}

func withTokens(s *scenarioRun) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	load := s.timedLoad(s.door.DoorURL)
	load.Visits = int(50_000 * s.duration.Seconds())
	signed := tokens(load.Visits, func(n int) string { return hotOrder(n).Buyer })
	return s.commitOrders(load, func(n int) crowd.Order { return hotOrder(n).WithToken(signed[n]) })
}

// withLatency measures the throughput of orders when 1 ms is added to each round trip to MySQL or Redis.
func withLatency(s *scenarioRun) (figures, error) {
	settings := map[string]*string{
		s.mysql.Address: &s.installation.DSN,
		s.redis.Address: &s.installation.RedisURL,
	}
	for address, setting := range settings {
		link, err := servers.NewLink(address)
		if err != nil {
			return nil, err
		}
		defer link.Cut()
		if _, err := link.Delay(s.ctx, time.Millisecond); err != nil {
			return nil, err
		}
		*setting = strings.Replace(*setting, address, link.Address, 1)
	}
	return hotOrders(s)
}

// The function `unsynced` measures the throughput of orders while Redis syncs its append-only file only once a second.
// This is Redis's default sync interval.
func unsynced(s *scenarioRun) (figures, error) {
	if err := s.redis.Client.ConfigSet(s.ctx, "appendfsync", "everysec").Err(); err != nil {
		return nil, err
	}
	result, err := hotOrders(s)
	restoreErr := s.redis.Client.ConfigSet(s.ctx, "appendfsync", "always").Err()
	return result, errors.Join(err, restoreErr)
}

// consolePaths returns the admin API paths that are needed to show a sale in the operators' web console.
func consolePaths() []string {
	return []string{
		"/v1/whoami",
		client.Path("sales", slug(0)),
		client.Path("sales", slug(0), "activity"),
		client.Path("sales", slug(0), "log"),
	}
}

// The function `watched` measures the throughput of orders while Doorbuster is being monitored. Once a second, it sends
// the same requests as the operators' web console, and scrapes the metrics of the door and the worker. For comparison,
// the real console polls every 2 s, and Prometheus scrapes every 5 s.
func watched(s *scenarioRun) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(s.ctx)
	var watching errgroup.Group
	watching.Go(func() error { return s.watch(ctx) })
	result, err := s.commitOrders(s.timedLoad(s.door.DoorURL), hotOrder)
	stop()
	watchErr := watching.Wait()
	return result, errors.Join(err, watchErr)
}

// watch sends the same requests as the operators' web console and Prometheus. It repeats them once a second, until ctx
// ends.
func (s *scenarioRun) watch(ctx context.Context) error {
	ticks := time.Tick(time.Second)
	for ctx.Err() == nil {
		if _, err := s.read(s.worker, "/metrics"); err != nil {
			return err
		}
		for _, path := range append(consolePaths(), "/metrics") {
			if _, err := s.read(s.door, path); err != nil {
				return err
			}
		}
		<-ticks
	}
	return nil
}
