package query

import (
	"context"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// PublicSale returns a sale's summary from the cache, for the routes of its draw.
func (q *Queries) PublicSale(ctx context.Context, slug string) (sale.Sale, error) {
	if !sale.ValidSlug(slug) {
		return sale.Sale{}, sale.ErrSaleNotFound
	}
	return q.cached.Sales.Get(ctx, slug)
}

// ListPart returns a part of a sealed draw's list, counted from 0. Past the list's end it is empty.
func (q *Queries) ListPart(ctx context.Context, drawn sale.Sale, part int) (string, error) {
	return q.cached.ListParts.Get(ctx, ledger.ListPart{Sale: drawn.Slug, Hash: drawn.Draw.ListHash, Part: part})
}
