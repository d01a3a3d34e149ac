package query

import (
	"context"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// PublicSale returns a sale's summary from the cache, so that public routes such as the draw's routes do not add load
// to MySQL.
func (q *Queries) PublicSale(ctx context.Context, slug string) (sale.Sale, error) {
	if err := q.CheckSale(ctx, slug); err != nil {
		return sale.Sale{}, err
	}
	return q.cached.Sales.Get(ctx, slug)
}

// ListPart identifies one part of a draw's public list of lots.
type ListPart = ledger.ListPart

// ListPart returns one part of a draw's public list of lots. Parts are numbered from 0, and a part past the end of the
// list is empty. The draw must be sealed, which means that its list is final.
func (q *Queries) ListPart(ctx context.Context, part ListPart) (string, error) {
	return q.cached.ListParts.Get(ctx, part)
}
