package worker

import (
	"context"
	"math/rand/v2"
	"time"

	"doorbuster/store"
)

// FeedSweeper returns the periodic job that appends the sales' new events to the feed of all sales.
func FeedSweeper(s *store.Store) Sweeper {
	find := func(context.Context) ([]SaleWork, error) { return []SaleWork{{Run: s.BackOffice.AppendToFeed}}, nil }
	return Sweeper{Name: "feed", Interval: 500 * time.Millisecond, Timeout: time.Hour, Find: find}
}

// ArchiveSweeper returns the periodic job that adds closed sales to the indexes with which searches find them.
func ArchiveSweeper(s *store.Store) Sweeper {
	find := func(ctx context.Context) ([]SaleWork, error) {
		slugs, err := s.Ledger.SalesToArchive(ctx)
		// Every worker finds the same sales. Shuffle them, so that the workers do not all compete for the same sale
		// first.
		rand.Shuffle(len(slugs), func(i, j int) { slugs[i], slugs[j] = slugs[j], slugs[i] })
		return forEachSale(slugs, s.BackOffice.Archive), err
	}
	return Sweeper{Name: "archive", Interval: time.Second, Timeout: 10 * time.Minute, Find: find}
}
