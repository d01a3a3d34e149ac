package main

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/sale"
)

// million measures what happens in a sale that has 1,000,000 orders and 5,000 items.
func million(s *stage) (figures, error) {
	const orders = 1_000_000
	if err := s.fill(definition(0, items(sale.MaxItems, sale.MaxStock)), orders); err != nil {
		return nil, err
	}
	found, err := s.export(orders)
	if err != nil {
		return nil, err
	}
	for name, paths := range map[string][]string{
		"console": consolePaths(), "audit": {client.Path("sales", slug(0), "audit")},
		"search": {"/v1/orders?buyer=" + hotOrder(orders/2).Buyer, "/v1/orders?reference=none", "/v1/orders/" + orderID(orders/3)},
	} {
		start := time.Now()
		for _, path := range paths {
			if answer, err := s.read(s.door, path); err != nil || bytes.Contains(answer, []byte(`"ok":false`)) {
				return nil, errors.Join(err, fmt.Errorf("%s: %.500s", path, answer))
			}
		}
		found[name] = millis(time.Since(start))
	}
	found["audit"] /= 1000
	if found["rebuild"], err = s.rebuild(orders); err != nil {
		return nil, err
	}
	time.Sleep(3 * time.Second) // for which a rebuilt gate stays shut
	more, err := s.commit(s.timed(s.door.DoorURL), after(orders))
	found["rate"] = more["rate"]
	return found, err
}

func rebuildSmall(s *stage) (figures, error) {
	const orders = 100_000
	if err := s.fill(hotSale(), orders); err != nil {
		return nil, err
	}
	seconds, err := s.rebuild(orders)
	return figures{"seconds": seconds}, err
}

// rebuild wipes Redis, and returns the seconds from the gate's first entry until
// it is whole.
func (s *stage) rebuild(orders int64) (float64, error) {
	var id string
	if err := s.db.GetContext(s.ctx, &id, `SELECT id FROM installation`); err != nil {
		return 0, err
	}
	key, client := "doorbuster:{"+id+":"+slug(0)+"}:", s.redis.Client
	if err := client.FlushAll(s.ctx).Err(); err != nil {
		return 0, err
	}
	start := time.Now()
	for wiped := start; time.Since(wiped) < 5*time.Minute; time.Sleep(10 * time.Millisecond) {
		switch client.HGet(s.ctx, key+"meta", "state").Val() {
		case "":
			start = time.Now()
		case "ready":
			if have := client.HLen(s.ctx, key+"orders").Val(); have != orders {
				return 0, fmt.Errorf("the rebuilt gate has %d orders, not %d", have, orders)
			}
			return time.Since(start).Seconds(), nil
		}
	}
	return 0, fmt.Errorf("a gate of %d orders was not rebuilt", orders)
}
