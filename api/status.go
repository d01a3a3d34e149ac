package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/danielgtaylor/huma/v2"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
)

const (
	maxWait = 20 * time.Second
	// Past this many held polls, the next ones are answered at once. A wait is
	// only a preference.
	maxWaiting = 4000
	// Every held poll adds this to the pause between the looks of each, which keeps
	// all of them together under 20,000 looks a second.
	pausePerWaiter = 50 * time.Microsecond
)

// routeStatus adds the ways to learn what has become of an order: asking, and being told.
func (d *Door) routeStatus() {
	const prefer = "wait=N holds the answer for up to N seconds (at most 20) while the order is queued"
	op := rest.Operation("get-order", "GET /v1/orders/{id}", "Get an order")
	op.Parameters = []*huma.Param{
		rest.Param("path", "id", true, "The order's id"),
		rest.Param("query", "after", false, "A version. With Prefer, waits instead until the order's is higher"),
		rest.Param("header", "Prefer", false, prefer),
	}
	d.router.Plain(op, rest.Content[wire.Order](d.router), map[int]string{http.StatusOK: "The order"}, d.getOrder)
	d.describeWebhook()
}

func (d *Door) getOrder(w http.ResponseWriter, r *http.Request) {
	c, err := d.authenticate(r)
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	awaited, err := awaitedOf(r)
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	o, err := d.visibleOrder(batched(), c, r.PathValue("id"))
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	if o.Version < awaited {
		o = d.await(r.Context(), o, awaited, preferredWait(r.Header))
	}
	writeOrder(w, http.StatusOK, &o.Order, o.Ahead)
}

// awaitedOf returns the version that a poll would wait for. Unless it says, that is the first of a recorded order.
func awaitedOf(r *http.Request) (int64, error) {
	const recorded = 2
	if r.URL.RawQuery == "" || !r.URL.Query().Has("after") {
		return recorded, nil
	}
	after, err := strconv.ParseUint(r.URL.Query().Get("after"), 10, 62)
	if err != nil {
		return 0, sale.Errorf(sale.InvalidRequest, "after must be a version of the order, such as 2")
	}
	return int64(after) + 1, nil
}

// await looks at an order again until it has that version, or time is up. If
// a look fails, the state that we have is still a true answer.
func (d *Door) await(ctx context.Context, o store.Polled, version int64, wait time.Duration) store.Polled {
	if wait <= 0 {
		return o
	}
	waiting := d.waiting.Add(1)
	defer d.waiting.Add(-1)
	if waiting > maxWaiting {
		return o
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 4 * time.Millisecond,
		Multiplier:      1.125,
		MaxInterval:     100 * time.Millisecond,
	}
	if o.Status != sale.Queued { // nothing is about to happen
		pauses.InitialInterval = 100 * time.Millisecond
		pauses.MaxInterval = 400 * time.Millisecond
	}
	for o.Version < version {
		pause := pauses.NextBackOff() + time.Duration(d.waiting.Load())*pausePerWaiter
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return o
		case <-d.stopping:
			return o
		}
		latest, err := d.store.Poll(ctx, o.ID)
		if err != nil {
			return o
		}
		o = latest
	}
	return o
}

// preferredWait reads RFC 7240's wait preference.
func preferredWait(header http.Header) time.Duration {
	for _, line := range header["Prefer"] {
		for preference := range strings.SplitSeq(line, ",") {
			preference, _, _ = strings.Cut(preference, ";")
			name, value, _ := strings.Cut(preference, "=")
			if strings.EqualFold(strings.TrimSpace(name), "wait") {
				seconds, _ := strconv.ParseInt(strings.Trim(value, ` "`), 10, 32) // 0 if malformed, and clamped if huge
				return min(time.Duration(seconds)*time.Second, maxWait)
			}
		}
	}
	return 0
}
