package api

import (
	"cmp"
	"context"
	"log/slog"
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

// calendar keeps a copy of the public calendar in memory. So the stores' work does not grow with the number of visitors.
type calendar struct {
	queries *query.Queries
	log     *slog.Logger
	latest  atomic.Pointer[calendarCopy]
	reads   singleflight.Group
}

// calendarCopy is the calendar at one moment.
type calendarCopy struct {
	sales   []wire.CalendarSale
	keys    []sale.ListCursor // the sort key of each sale
	expires time.Time
	pages   rest.SharedSet[calendarRange]
}

type calendarRange struct{ start, end int }

const calendarList = "calendar"

func (d *Door) routeCalendar() {
	op := rest.Public(rest.Operation("get-calendar", "GET /v1/calendar",
		"List the sales that are open or start soon (a CDN may cache the response for one second)"))
	op.Description = "Lists the sales that have the setting `listed`, and that are open or start within 7 days. " +
		"The list is sorted by the start time. A hidden sale is not in the list before its start."
	op.Parameters = rest.PageParams("The default is 100")
	op.Responses = rest.Responses{"200": {
		Description: "One page of the calendar",
		Headers:     map[string]*huma.Header{"ETag": rest.Header(true, "Identifies this version of the page.")},
		Content:     rest.Content[wire.Calendar](d.router),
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
	d.router.SendShared(ctx, current.page(after, limit), rest.JSON, cacheForASecond)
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
		next.sales = append(next.sales, calendarSaleOf(entry))
		next.keys = append(next.keys, sale.ListCursor{Number: entry.StartsAt.UnixMilli(), Text: entry.Slug})
	}
	c.latest.Store(next)
	return nil
}

// The page method returns the JSON of up to limit sales, starting after the given cursor.
func (c *calendarCopy) page(after sale.ListCursor, limit int) *rest.Shared {
	start, found := slices.BinarySearchFunc(c.keys, after, func(a, b sale.ListCursor) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Text, b.Text))
	})
	if found {
		start++
	}
	end := min(start+limit, len(c.sales))
	return c.pages.FindOrAdd(calendarRange{start: start, end: end}, func() *rest.Shared {
		page := wire.Calendar{Sales: c.sales[start:end]}
		if end < len(c.sales) {
			page.Next = c.keys[end-1].Encode(calendarList)
		}
		body, _ := json.Marshal(page) // cannot fail, because a sale's texts are valid UTF-8
		return rest.NewShared(body)
	})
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
