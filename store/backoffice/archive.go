package backoffice

import "context"

// AppendToFeed appends the new journal entries of all sales to the feed, until the feed is up to date.
func (o *Office) AppendToFeed(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		more, err = o.ledger.AppendToFeed(ctx)
	}
	return err
}

// Archive adds a closed sale to the indexes with which searches find closed sales.
func (o *Office) Archive(ctx context.Context, slug string) error {
	return unlessDeleted(o.ledger.Archive(ctx, slug))
}
