package payments

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stripe/stripe-go/v85"

	"doorbuster/internal/periodic"
	"doorbuster/sale"
	"doorbuster/shop/storage"
)

// This file notices payments and refunds at Stripe. Stripe's webhook is optional, so the shop also reads two of
// Stripe's lists. Stripe limits how many reads an account may make for each payment, so a quiet shop reads rarely.

// ReceiveNotice is the endpoint of Stripe's webhook.
func (t *Till) ReceiveNotice(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 256<<10))
	if err != nil || t.WebhookSecret == "" ||
		stripe.ValidatePayload(body, r.Header.Get("Stripe-Signature"), t.WebhookSecret) != nil {
		http.Error(w, "the notice is not signed with DOORBUSTER_STRIPE_WEBHOOK_SECRET", http.StatusUnauthorized)
		return
	}
	var notice struct {
		Type string `json:"type"`
		Data struct {
			Object struct {
				ID            string `json:"id"`
				PaymentIntent string `json:"payment_intent"`
			} `json:"object"`
		} `json:"data"`
	}
	if json.Unmarshal(body, &notice) != nil {
		return // The notice is about an object with another shape, so it does not concern the shop.
	}
	var c storage.Checkout
	job := checkoutJob
	switch {
	case strings.HasPrefix(notice.Type, "checkout.session."):
		c, err = t.tables.Checkout(r.Context(), notice.Data.Object.ID)
	case strings.Contains(notice.Type, "refund"):
		job = refundJob
		c, err = t.tables.CheckoutOfPayment(r.Context(), notice.Data.Object.PaymentIntent)
	}
	if c.Session != "" {
		err = t.tables.RestartJobs(r.Context(), job(c))
		t.Runner.Wake()
	}
	if err != nil {
		t.Runner.Log.Warn("cannot store a notice from Stripe; Stripe will send it again", "error", err)
		http.Error(w, "please send the notice again", http.StatusServiceUnavailable)
	}
}

const (
	busyInterval = 5 * time.Second
	// Each reading of a list starts a little before the previous one, in case Stripe's clock differs from ours.
	overlap = 5 * time.Minute
)

// PeriodicJobs returns the loops that read Stripe's lists of paid checkouts and of refunds.
func (t *Till) PeriodicJobs() []periodic.Job {
	return []periodic.Job{
		{Interval: time.Second, Run: t.watchSessions, Warning: "cannot read the paid checkouts from Stripe"},
		{Interval: time.Second, Run: t.watchRefunds, Warning: "cannot read the refunds from Stripe"},
	}
}

// watchSessions finds the payments for which no notice came. It reads often while a checkout is open. Otherwise it
// reads once an hour, to find payments whose checkouts were lost when the database was restored from a backup.
func (t *Till) watchSessions(ctx context.Context) error {
	isBusy, err := t.tables.HasOpenCheckout(ctx, storage.FromNow(-checkoutLifetime-overlap))
	if err != nil {
		return err
	}
	interval := time.Hour
	if isBusy {
		interval = busyInterval
	}
	return t.readList(ctx, storage.SessionsCursor, interval, func(since time.Time) error {
		params := &stripe.CheckoutSessionListParams{
			Status:       new("complete"),
			CreatedRange: &stripe.RangeQueryParams{GreaterThanOrEqual: since.Add(-checkoutLifetime).Unix()},
			ListParams:   stripe.ListParams{Limit: new(int64(100))},
		}
		for session, err := range t.stripe.V1CheckoutSessions.List(ctx, params).All(ctx) {
			if err != nil {
				return explain("listing checkouts", err)
			}
			if err := t.notePaidSession(ctx, session); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *Till) notePaidSession(ctx context.Context, session *stripe.CheckoutSession) error {
	if session.Metadata[installationKey] != t.Runner.Installation {
		return nil
	}
	c, err := t.tables.Checkout(ctx, session.ID)
	if err != nil || c.Session != "" && c.State != storage.Open {
		return err
	}
	c.Session, c.Order = session.ID, sale.OrderID(session.Metadata[orderKey])
	job := checkoutJob(c)
	job.ID += ":paid" // This job is added only once, so the next reading does not restart it.
	return t.tables.InTransaction(ctx, func(tx storage.Tables) error {
		return cmp.Or(tx.AddCheckout(ctx, c, false), tx.AddJobs(ctx, job))
	})
}

// watchRefunds finds the refunds that staff have made in Stripe's dashboard, and those that a restored database has
// forgotten. The longer ago the last payment was, the less often it reads.
func (t *Till) watchRefunds(ctx context.Context) error {
	latest, err := t.tables.LatestPayment(ctx)
	if latest == 0 {
		return err
	}
	interval := min(max(latest.Age()/100, busyInterval), 5*time.Minute)
	return t.readList(ctx, storage.RefundsCursor, interval, func(since time.Time) error {
		params := &stripe.RefundListParams{
			CreatedRange: &stripe.RangeQueryParams{GreaterThanOrEqual: since.Unix()},
			ListParams:   stripe.ListParams{Limit: new(int64(100))},
		}
		for refund, err := range t.stripe.V1Refunds.List(ctx, params).All(ctx) {
			if err != nil {
				return explain("listing refunds", err)
			}
			if err := t.noteRefund(ctx, refund); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *Till) noteRefund(ctx context.Context, refund *stripe.Refund) error {
	if refund.PaymentIntent == nil {
		return nil
	}
	c, err := t.tables.CheckoutOfPayment(ctx, refund.PaymentIntent.ID)
	if c.Session == "" {
		return err
	}
	return t.tables.AddJobs(ctx, refundSeenKind().Job(storage.Background, refund.ID, subject{c.Session}))
}

func (t *Till) restartRefundJob(ctx context.Context, seen *subject) error {
	c, err := t.tables.Checkout(ctx, seen.Session)
	if c.Session == "" {
		return err
	}
	return t.tables.RestartJobs(ctx, refundJob(c))
}

// readList calls the function "read" if no process has done so within the interval. That function must read all
// objects since the given time. If it fails, the next call starts at the same time again.
func (t *Till) readList(
	ctx context.Context,
	name string,
	interval time.Duration,
	read func(since time.Time) error,
) error {
	cursor, err := t.tables.Cursor(ctx, name)
	last, _ := strconv.ParseInt(cursor.Value, 10, 64) // the value is empty before the first reading
	if storage.Millis(last) < cursor.Started {
		interval = min(interval, time.Minute) // the last reading has failed, or is still running
	}
	if err != nil || cursor.Started.Age() < interval {
		return err
	}
	if mine, err := t.tables.StartReading(ctx, cursor); !mine {
		return err
	}
	now := storage.FromNow(0)
	if last == 0 {
		// The shop has only just started to use this list, so there is nothing older to read.
		_, err := t.tables.MoveCursor(ctx, cursor, fmt.Sprint(now))
		return err
	}
	if err := read(storage.Millis(last).Time().Add(-overlap)); err != nil {
		return err
	}
	_, err = t.tables.MoveCursor(ctx, cursor, fmt.Sprint(now))
	// A long list needs many requests. The pause leaves most of Stripe's rate limit to the buyers.
	select {
	case <-time.After(min(4*now.Age(), time.Minute)):
	case <-ctx.Done():
	}
	return err
}
