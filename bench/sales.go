package main

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"time"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func items(n int, stock int64) []wire.NewItem {
	list := make([]wire.NewItem, n)
	for i := range list {
		list[i] = wire.NewItem{SKU: sku(i), Price: 12900, Stock: stock}
	}
	return list
}

func sku(i int) string  { return "size-" + strconv.Itoa(i) }
func slug(i int) string { return "drop-" + strconv.Itoa(i) }

// The definition function returns the settings of the n-th sale. The settings are typical: a limit of one unit per
// buyer, and a payment window of ten minutes.
func definition(n int, items []wire.NewItem) wire.NewSale {
	return wire.NewSale{
		Slug:          slug(n),
		Currency:      "EUR",
		StartsAt:      wire.Time(time.Now().Add(-time.Minute)),
		EndsAt:        wire.Time(time.Now().Add(time.Hour)),
		LimitPerBuyer: 1,
		PaymentWindow: 600,
		Items:         items,
	}
}

// The open method creates the sales. It first starts Doorbuster, if Doorbuster is not running yet.
func (s *scenarioRun) open(sales ...wire.NewSale) error {
	if s.door == nil {
		if err := s.start(); err != nil {
			return err
		}
	}
	for _, definition := range sales {
		if _, err := s.admin.CreateSale(s.ctx, definition); err != nil {
			return err
		}
	}
	return nil
}

func hotSale() wire.NewSale { return definition(0, items(1, sale.MaxStock)) }

// The fill method creates the sale, sends n orders for the sale's first item, and waits until they are in MySQL.
func (s *scenarioRun) fill(definition wire.NewSale, n int) error {
	if err := s.open(definition); err != nil {
		return err
	}
	_, err := s.commitOrders(countedLoad(s.door.DoorURL, n), hotOrder)
	return err
}

// restock adds units to the stock of the first item of the first sale.
func (s *scenarioRun) restock(units int64) error {
	request := client.Request{
		Method:         http.MethodPost,
		Path:           client.Path("sales", slug(0), "items", sku(0), "stock"),
		IdempotencyKey: rand.Text(),
	}
	_, err := client.Send[wire.Item](s.ctx, s.admin, request, wire.StockChange{Delta: units})
	return err
}

// closeSale ends the scenario's only sale, and waits until the sale is closed.
func (s *scenarioRun) closeSale(slug string) error {
	end := wire.SaleChange{EndsAt: new(wire.Time(time.Now().Add(-30 * time.Second)))}
	if _, err := s.admin.ChangeSale(s.ctx, slug, end); err != nil {
		return err
	}
	return s.await(`SELECT SUM(closed) FROM sales`, 1)
}
