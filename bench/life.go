package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

// fill opens the hot sale with n orders in it.
func (s *stage) fill(definition wire.NewSale, n int) error {
	if err := s.open(definition); err != nil {
		return err
	}
	_, err := s.commit(counted(s.door.DoorURL, n), hotOrder)
	return err
}

// after returns the orders of a load that follows n others.
func after(n int) func(int) crowd.Order { return func(i int) crowd.Order { return hotOrder(n + i) } }

func orderID(n int) string {
	o := hotOrder(n)
	return string(sale.NewOrderID(o.Sale, o.Buyer, o.Key))
}

func payments(s *stage) (figures, error) {
	n := int(6000 * s.duration.Seconds())
	if err := s.fill(hotSale(), n); err != nil {
		return nil, err
	}
	r, err := counted(s.door.DoorURL, n).Run(s.ctx, func(v *crowd.Visitor, n int) error {
		return want(v.Pay(orderID(n), servers.APIKey, "charge-"+hotOrder(n).Key), crowd.OK)
	})
	return figures{"rate": rate(n, r.Elapsed)}, cmp.Or(err, s.await(`SELECT COUNT(*) FROM orders WHERE status = 'confirmed'`, n))
}

// expiry lets 100,000 orders fall due at one instant, by taking their grace away,
// while about 500 new orders a second arrive.
func expiry(s *stage) (figures, error) {
	const due = 100_000
	definition := hotSale()
	definition.PaymentWindow, definition.PaymentGrace = 1, new(int64(3600))
	if err := s.fill(definition, due); err != nil {
		return nil, err
	}
	time.Sleep(time.Second)
	change := wire.SaleChange{PaymentWindow: new(int64(600)), PaymentGrace: new(int64(0))}
	if _, err := s.admin.ChangeSale(s.ctx, definition.Slug, change); err != nil {
		return nil, err
	}
	start := time.Now()
	flowing, stop := context.WithCancel(s.ctx)
	flowed := make(chan error, 1)
	var flow crowd.Report
	go func() {
		var err error
		flow, err = crowd.Load{Doors: []string{s.door.DoorURL}, Connections: 10, Visits: 100_000}.Run(flowing, func(v *crowd.Visitor, n int) error {
			time.Sleep(15 * time.Millisecond)
			return accepted(after(due))(v, n)
		})
		flowed <- err
	}()
	_, err := s.admin.Await(s.ctx, definition.Slug, func(now wire.Sale) bool {
		item := now.Items[0] // the gate has had as many back as the ledger has expired
		return now.Totals.Expired == due && item.Stock-item.Available-item.Unpaid-now.Queued < 1000 || time.Since(start) > 5*time.Minute
	})
	elapsed := time.Since(start)
	stop()
	if failed := <-flowed; !errors.Is(failed, context.Canceled) {
		err = cmp.Or(err, failed)
	}
	return figures{"seconds": elapsed.Seconds(), "flow": rate(flow.Visits, flow.Elapsed)}, cmp.Or(err, s.await(recorded, due+flow.Visits))
}

// export measures a door of its own, whose peak memory is then the export's.
func (s *stage) export(orders int) (figures, error) {
	door, err := s.launch("api")
	if err != nil {
		return nil, err
	}
	before, start := servers.Memory(door.Pid(), "VmHWM"), time.Now()
	response, err := client.Client{URL: door.AdminURL, Key: servers.AdminKey}.
		Open(s.ctx, client.Request{Method: http.MethodGet, Path: client.Path("sales", slug(0), "orders.csv")})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var lines lineCount
	if _, err := io.Copy(&lines, response.Body); err != nil || int(lines) != 1+orders {
		return nil, errors.Join(err, fmt.Errorf("the export has %d lines for %d orders", lines, orders))
	}
	return figures{"export_seconds": time.Since(start).Seconds(), "export_mb": servers.Memory(door.Pid(), "VmHWM") - before}, nil
}

type lineCount int

func (n *lineCount) Write(b []byte) (int, error) {
	*n += lineCount(bytes.Count(b, []byte("\n")))
	return len(b), nil
}
