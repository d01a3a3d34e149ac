package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

// tokens are made beforehand, as a shop's are.
func tokens(n int, buyer func(int) string) []string {
	signer, list := client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour}, make([]string, n)
	for i := range list {
		list[i] = signer.Token(buyer(i))
	}
	return list
}

func withTokens(s *stage) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	load := s.timed(s.door.DoorURL)
	load.Visits = int(50_000 * s.duration.Seconds())
	made := tokens(load.Visits, func(n int) string { return hotOrder(n).Buyer })
	return s.commit(load, func(n int) crowd.Order {
		o := hotOrder(n)
		o.Bearer, o.Buyer = made[n], ""
		return o
	})
}

// spread measures orders that go to the sales and their items in turn.
func spread(sales, itemsEach int) func(*stage) (figures, error) {
	return func(s *stage) (figures, error) {
		definitions := make([]wire.NewSale, sales)
		for i := range definitions {
			definitions[i] = definition(i, items(itemsEach, sale.MaxStock))
		}
		if err := s.open(definitions...); err != nil {
			return nil, err
		}
		return s.commit(s.timed(s.door.DoorURL), func(n int) crowd.Order {
			o := hotOrder(n)
			o.Sale, o.SKU = slug(n%sales), sku(n*7919%itemsEach)
			return o
		})
	}
}

// distant puts both stores a millisecond away.
func distant(s *stage) (figures, error) {
	for address, setting := range map[string]*string{s.mysql.Address: &s.installation.DSN, s.redis.Address: &s.installation.RedisURL} {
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

func synced(s *stage) (figures, error) {
	if err := s.redis.Client.ConfigSet(s.ctx, "appendfsync", "always").Err(); err != nil {
		return nil, err
	}
	found, err := hotOrders(s)
	return found, cmp.Or(err, s.redis.Client.ConfigSet(s.ctx, "appendfsync", "everysec").Err())
}

// consolePaths is what the console asks for when it opens a sale.
func consolePaths() []string {
	return []string{"/v1/whoami", client.Path("sales", slug(0)), client.Path("sales", slug(0), "activity"), client.Path("sales", slug(0), "log")}
}

// watched makes the console's requests, and scrapes both processes, every second.
// That is twice as often as the console does, and five times as often as Prometheus.
func watched(s *stage) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(s.ctx)
	var watching errgroup.Group
	watching.Go(func() (err error) {
		for ticks := time.Tick(time.Second); ctx.Err() == nil && err == nil; <-ticks {
			_, err = s.read(s.worker, "/metrics")
			for _, path := range append(consolePaths(), "/metrics") {
				_, failed := s.read(s.door, path)
				err = errors.Join(err, failed)
			}
		}
		return err
	})
	found, err := s.commit(s.timed(s.door.DoorURL), hotOrder)
	stop()
	return found, cmp.Or(err, watching.Wait())
}
