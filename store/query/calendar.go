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
	LowestPrice  int64             // the lowest price among the items with the best availability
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
	rank := map[sale.Availability]int{sale.InStock: 2, sale.Held: 1}
	for i, item := range o.Items {
		availability := o.Supply(item).Availability()
		isCheaper := availability == entry.Availability && item.Price < entry.LowestPrice
		if i == 0 || isCheaper || rank[availability] > rank[entry.Availability] {
			entry.LowestPrice, entry.Availability = item.Price, availability
		}
	}
	return entry
}
