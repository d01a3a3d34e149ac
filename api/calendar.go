package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"doorbuster/api/rest"
	"doorbuster/internal/money"
	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/singleflight"
)

// calendar keeps a copy of the public calendar in memory. So the stores' work does not grow with the number of
// visitors.
type calendar struct {
	queries *query.Queries
	log     *slog.Logger
	latest  atomic.Pointer[calendarCopy]
	reads   singleflight.Group
}

// calendarCopy is the calendar at one moment.
type calendarCopy struct {
	sales   [][]byte          // the JSON of each sale
	keys    []sale.ListCursor // the sort key of each sale
	pages   []*rest.Shared    // the pages that a client gets with the default limit
	expires time.Time
}

const calendarList = "calendar"

func (d *Door) routeCalendar() {
	op := rest.Public(rest.Operation("get-calendar", "GET /v1/calendar",
		"List the sales that are open or start soon (a CDN may cache the response for one second)"))
	op.Description = "Lists the sales that have the setting `listed`, and that are open or start within 7 days. " +
		"The list is sorted by the start time. A hidden sale is not in the list before its start."
	op.Parameters = rest.PageParams("The default is 100")
	op.Responses = rest.Responses{"200": {
		Description: "One page of the calendar",
		Headers: map[string]*huma.Header{
			"ETag": rest.Header(false, "Identifies this version of a page with the default limit."),
		},
		Content: rest.Content[wire.Calendar](d.router),
	}}
	d.router.Native(op, d.getCalendar)
}

func (d *Door) getCalendar(ctx *fasthttp.RequestCtx, _ string) error {
	openToAnyOrigin(&ctx.Response.Header)
	parameter := queryParameters(ctx)
	limit, limitErr := rest.ParseLimit(parameter("limit"))
	after, cursorErr := sale.ParseListCursor(calendarList, parameter("after"), sale.ListCursor{})
	if err := cmp.Or(limitErr, cursorErr); err != nil {
		return err
	}
	current, err := d.calendar.current()
	if err != nil {
		return err
	}
	start := current.indexAfter(after)
	end := min(start+limit, len(current.sales))
	// Any other page costs only a copy, so a client cannot keep the door busy by varying the parameters.
	if start%rest.DefaultLimit == 0 && end == min(start+rest.DefaultLimit, len(current.sales)) {
		d.router.SendShared(ctx, current.pages[start/rest.DefaultLimit], rest.JSON, cacheForASecond)
	} else {
		rest.AllowCaching(&ctx.Response.Header, cacheForASecond)
		rest.Send(ctx, http.StatusOK, rest.JSON, current.page(start, end))
	}
	return nil
}

// The method "current" returns a fresh copy of the calendar. If the stores are slow or unreachable, it returns the last
// copy instead. That copy is safe to show, because it lists only sales that were already public.
func (c *calendar) current() (*calendarCopy, error) {
	const patience = 250 * time.Millisecond
	last := c.latest.Load()
	if last != nil && time.Now().Before(last.expires) {
		return last, nil
	}
	var giveUp <-chan time.Time
	if last != nil {
		giveUp = time.After(patience)
	}
	select {
	case result := <-c.reads.DoChan("", func() (any, error) { return nil, c.refresh() }):
		return c.latest.Load(), result.Err
	case <-giveUp:
		return last, nil
	}
}

func (c *calendar) refresh() error {
	ctx, cancel := context.WithTimeout(context.Background(), timing.Request)
	defer cancel()
	start := time.Now()
	entries, err := c.queries.Calendar(ctx)
	// A very large calendar is read less often, so that the door spends at most a tenth of its time on it.
	next := &calendarCopy{expires: time.Now().Add(min(max(time.Second, 10*time.Since(start)), 10*time.Second))}
	if err != nil {
		last := c.latest.Load()
		if last == nil {
			return err
		}
		c.log.Warn("cannot read the calendar; the door keeps showing its last copy", "error", err)
		next.sales, next.keys = last.sales, last.keys
	}
	for _, entry := range entries {
		document, err := json.Marshal(calendarSaleOf(entry))
		if err != nil {
			return err
		}
		next.sales = append(next.sales, document)
		next.keys = append(next.keys, sale.ListCursor{Number: entry.StartsAt.UnixMilli(), Text: entry.Slug})
	}
	for start := 0; start <= len(next.sales); start += rest.DefaultLimit {
		next.pages = append(next.pages, rest.NewShared(next.page(start, min(start+rest.DefaultLimit, len(next.sales)))))
	}
	c.latest.Store(next)
	return nil
}

// indexAfter returns the index of the first sale after the cursor.
func (c *calendarCopy) indexAfter(after sale.ListCursor) int {
	index, found := slices.BinarySearchFunc(c.keys, after, func(a, b sale.ListCursor) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Text, b.Text))
	})
	if found {
		return index + 1
	}
	return index
}

// The page method returns the JSON of [wire.Calendar] for a range of the sales.
func (c *calendarCopy) page(start, end int) []byte {
	ending := "]}"
	if end < len(c.sales) {
		ending = fmt.Sprintf(`],"next":%q}`, c.keys[end-1].Encode(calendarList))
	}
	return slices.Concat([]byte(`{"sales":[`), bytes.Join(c.sales[start:end], []byte(",")), []byte(ending))
}

func calendarSaleOf(e query.CalendarEntry) wire.CalendarSale {
	decimals, _ := money.Decimals(e.Currency)
	return wire.CalendarSale{
		Slug:         e.Slug,
		Title:        e.Title,
		ImageURL:     e.ImageURL,
		State:        e.StateNow,
		StartsAt:     wire.Time(e.StartsAt),
		EndsAt:       wire.Time(e.EndsAt),
		DrawAt:       wire.Time(e.DrawAt),
		Currency:     e.Currency,
		Decimals:     decimals,
		LowestPrice:  e.LowestPrice,
		Availability: e.Availability,
	}
}
