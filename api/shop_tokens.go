package api

import (
	"context"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"doorbuster/api/auth"
	"doorbuster/sale"
)

var errNotInShop = &sale.Error{
	Code:   sale.Forbidden,
	Detail: "this token comes from Doorbuster's shop, so it is valid only in sales that have the setting 'shop'",
}

// shopSales maps the slug of each recently used sale with the setting "shop" to the time at which that setting was
// read. The setting cannot be removed after the sale's first order, so a slightly old entry reveals no other orders.
type shopSales = lru.Cache[string, time.Time]

func newShopSales() *shopSales {
	sales, _ := lru.New[string, time.Time](1000) // fails only if the size is not positive
	return sales
}

// checkShopToken refuses a token from the shop in a sale that the shop does not sell. Anyone with a mailbox can get
// such a token, and another backend may have a different buyer with the same ID.
func (d *Door) checkShopToken(ctx context.Context, c auth.Caller, slug string) error {
	if !c.ShopOnly {
		return nil
	}
	if readAt, _ := d.shopSales.Get(slug); time.Since(readAt) < time.Second {
		return nil
	}
	if err := d.store.Queries.CheckSale(ctx, slug); err != nil {
		return err
	}
	p, err := d.latestPage(ctx, slug)
	switch {
	case err != nil:
		return err
	case p.inShop:
		d.shopSales.Add(slug, time.Now())
		return nil
	case p.hidden:
		return sale.ErrSaleNotFound
	}
	return errNotInShop
}

// parseOrderID parses the ID of an order that the caller wants to read or change.
func (d *Door) parseOrderID(ctx context.Context, c auth.Caller, text string) (sale.OrderID, error) {
	id, err := sale.ParseOrderID(text)
	if err != nil {
		return id, err
	}
	if err = d.checkShopToken(ctx, c, id.Sale()); errors.Is(err, sale.ErrSaleNotFound) {
		return id, sale.ErrOrderNotFound
	}
	return id, err
}
