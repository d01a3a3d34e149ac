package door

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

const (
	maxCachedSales = 200
	saleLifetime   = time.Second
	maxSalesOnSale = 60
)

// ErrNotInShop means that a sale does not exist, or does not have the setting "shop".
var ErrNotInShop = errors.New("the shop does not sell this sale")

// Sale is the page of a sale that has the setting "shop". Callers share it, and must not change it.
type Sale struct{ wire.Page }

// Window returns the time that a buyer has for paying.
func (s *Sale) Window() time.Duration { return time.Duration(s.PaymentWindow) * time.Second }

// ItemName returns the name of an item, or its SKU if the item has no name.
func (s *Sale) ItemName(sku string) string {
	if i := slices.IndexFunc(s.Items, func(item wire.PageItem) bool { return item.SKU == sku }); i >= 0 {
		return cmp.Or(s.Items[i].Name, sku)
	}
	return sku
}

type saleKey struct {
	slug       string
	alsoHidden bool
}

type cachedSale struct {
	sale    *Sale // nil if the sale is not in the shop
	expires time.Time
}

// Sale returns one of the shop's sales, even if the sale is hidden from buyers.
func (c *Client) Sale(ctx context.Context, slug string) (*Sale, error) {
	return c.cachedSale(ctx, saleKey{slug: slug, alsoHidden: true}, c.backend)
}

// PublicSale is like Sale, but returns [ErrNotInShop] for a hidden sale.
func (c *Client) PublicSale(ctx context.Context, slug string) (*Sale, error) {
	return c.cachedSale(ctx, saleKey{slug: slug}, c.anyone)
}

// cachedSale asks the door at most once a second for each sale. While the door fails, the last copy is used.
func (c *Client) cachedSale(ctx context.Context, key saleKey, caller client.Client) (*Sale, error) {
	if !sale.ValidSlug(key.slug) {
		return nil, ErrNotInShop
	}
	last, _ := c.sales.Get(key)
	if time.Now().After(last.expires) {
		shared, err, _ := c.reads.Do(fmt.Sprint(key), func() (any, error) {
			return c.readSale(context.WithoutCancel(ctx), key, caller)
		})
		if err != nil {
			return nil, err
		}
		last.sale, _ = shared.(*Sale)
	}
	if last.sale == nil {
		return nil, ErrNotInShop
	}
	return last.sale, nil
}

func (c *Client) readSale(ctx context.Context, key saleKey, caller client.Client) (*Sale, error) {
	page, err := client.Get[wire.Page](ctx, caller, client.Path("sales", key.slug))
	read, known := c.sales.Peek(key)
	switch {
	case err == nil && page.Shop != nil:
		read.sale = &Sale{page}
	case err == nil:
		read.sale = nil
	case IsMissing(err):
		c.sales.Remove(key) // Invented slugs are not stored, because they would push the real sales out of the cache.
		return nil, nil
	case !known:
		return nil, err
	}
	read.expires = time.Now().Add(saleLifetime)
	c.sales.Add(key, read)
	return read.sale, nil
}

// OnSale returns the shop's public sales that have not ended, with the earliest start first.
func (c *Client) OnSale(ctx context.Context) (sales []*Sale, err error) {
	list, err := client.Get[wire.SaleList](ctx, c.backend, "/v1/sales?state=scheduled,open,paused")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(list.Sales, func(a, b wire.Settings) int { return strings.Compare(a.StartsAt, b.StartsAt) })
	for _, settings := range list.Sales {
		if settings.Shop == nil || len(sales) == maxSalesOnSale {
			continue
		}
		switch s, err := c.PublicSale(ctx, settings.Slug); {
		case err == nil:
			sales = append(sales, s)
		case !errors.Is(err, ErrNotInShop):
			return nil, err
		}
	}
	return sales, nil
}
