package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// CalendarEntry summarises a sale for the public calendar.
type CalendarEntry struct {
	sale.Sale
	StateNow     sale.State
	LowestPrice  int64
	Availability sale.Availability // the best availability of any item
}

// Calendar returns the sales that the public calendar shows now, sorted by their start and then by their slug.
func (q *Queries) Calendar(ctx context.Context) (entries []CalendarEntry, err error) {
	sales, err := q.ledger.LiveSales(ctx)
	if err != nil {
		return nil, err
	}
	now := q.Now()
	sales = slices.DeleteFunc(sales, func(s ledger.ListedSale) bool { return !s.InCalendar(now) })
	for chunk := range ledger.SplitByItems(sales) {
		overviews, err := q.Overviews(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, o := range overviews {
			entries = append(entries, o.calendarEntry(now))
		}
	}
	slices.SortFunc(entries, func(a, b CalendarEntry) int {
		return cmp.Or(a.StartsAt.Compare(b.StartsAt), cmp.Compare(a.Slug, b.Slug))
	})
	return entries, nil
}

func (o Overview) calendarEntry(now time.Time) CalendarEntry {
	entry := CalendarEntry{Sale: o.Sale, StateNow: o.Sale.State(now), Availability: sale.Gone}
	for i, item := range o.Items {
		if i == 0 || item.Price < entry.LowestPrice {
			entry.LowestPrice = item.Price
		}
		if a := o.Supply(item).Availability(); a == sale.InStock || entry.Availability == sale.Gone {
			entry.Availability = a
		}
	}
	return entry
}
