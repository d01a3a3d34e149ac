package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"doorbuster/internal/batch"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
)

const (
	maxKnownSales = 20_000
	// If MySQL does not answer, we cannot tell an invented slug from a closed sale. The cache may still have that
	// sale's data, so each batch lets up to maxUncheckedSlugs different slugs pass.
	maxUncheckedSlugs = 16

	// Both timeouts are short, because the request still has to do its real work afterwards. MySQL gets more time,
	// because requests are refused if MySQL's answer is late, and a busy server is not a failed server.
	redisLookupTimeout = timing.BestEffortCall / 2
	mysqlLookupTimeout = 2 * timing.BestEffortCall

	// checkTimeout also covers the wait for earlier batches. It leaves the request enough time for a call to the gate.
	checkTimeout = timing.Request - timing.GateCall
)

// knownSales checks whether slugs belong to a sale. Reading a sale needs separate calls to Redis and MySQL for each
// slug. So a client that invented a new slug for each request could cause much work. To prevent this, all slugs that
// the process has not seen yet are first checked together, with one call to Redis and one query for the whole batch.
type knownSales struct {
	ledger *ledger.Ledger
	gate   *gate.Gate

	cached cached.Values

	known  *lru.Cache[string, struct{}] // may still contain a sale that was deleted
	checks *batch.Batcher[string, error]
}

func newKnownSales(p parts.Parts) *knownSales {
	k := &knownSales{ledger: p.Ledger, gate: p.Gate, cached: p.Cached}
	k.known, _ = lru.New[string, struct{}](maxKnownSales) // fails only if the size is not positive
	k.checks = batch.New(batch.Limits{Size: 1000, Waiting: 100, Timeout: checkTimeout}, k.checkBatch)
	return k
}

// IsKnownSale reports whether this process has already seen a sale with the slug.
func (q *Queries) IsKnownSale(slug string) bool { return q.sales.known.Contains(slug) }

// CheckSale returns [sale.ErrSaleNotFound] if there is certainly no sale with the slug.
func (q *Queries) CheckSale(ctx context.Context, slug string) error {
	switch {
	case q.IsKnownSale(slug):
		return nil
	case !sale.ValidSlug(slug):
		return sale.ErrSaleNotFound
	}
	result, err := q.sales.checks.One(ctx, "", slug)
	return cmp.Or(err, result)
}

// checkSaleOf returns [sale.ErrOrderNotFound] if the order's sale certainly does not exist.
func (q *Queries) checkSaleOf(ctx context.Context, id sale.OrderID) error {
	err := q.CheckSale(ctx, id.Sale())
	if errors.Is(err, sale.ErrSaleNotFound) {
		return sale.ErrOrderNotFound
	}
	return err
}

// checkBatch asks Redis first. Redis knows every sale that is not closed, so these sales work while MySQL is
// unreachable. A new sale is found there at once, even if its slug was unknown a moment ago.
func (k *knownSales) checkBatch(ctx context.Context, _ string, slugs []string) ([]error, error) {
	distinct := slices.Compact(slices.Sorted(slices.Values(slugs)))
	_ = k.learn(ctx, distinct, k.gate.RegisteredAmong, redisLookupTimeout) // after an error, MySQL checks every slug
	unchecked := slices.DeleteFunc(distinct, k.known.Contains)
	mysqlErr := k.learn(ctx, unchecked, k.salesAmong, mysqlLookupTimeout)

	results := make([]error, len(slugs))
	for i, slug := range slugs {
		rank, _ := slices.BinarySearch(unchecked, slug)
		switch {
		case k.known.Contains(slug):
		case mysqlErr == nil:
			results[i] = sale.ErrSaleNotFound
		case rank >= maxUncheckedSlugs:
			results[i] = mysqlErr
		}
	}
	return results, nil
}

// salesAmong returns each slug that belongs to a sale in MySQL. A single slug is read through the cache, which all
// processes share. So a crowd that waits for a sale that does not exist yet causes only one query.
func (k *knownSales) salesAmong(ctx context.Context, slugs []string) ([]string, error) {
	if len(slugs) > 1 {
		return k.ledger.SalesAmong(ctx, slugs)
	}
	switch _, err := k.cached.Sales.Get(ctx, slugs[0]); {
	case errors.Is(err, sale.ErrSaleNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return slugs, nil
}

// learn calls "find", which returns each slug that belongs to a sale. It adds these slugs to the known sales.
func (k *knownSales) learn(
	ctx context.Context, slugs []string, find func(context.Context, []string) ([]string, error), timeout time.Duration,
) error {
	if len(slugs) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found, err := find(ctx, slugs)
	for _, slug := range found {
		k.known.Add(slug, struct{}{})
	}
	return err
}
