package sale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Configure changes a sale's settings. A nil field leaves that setting unchanged.
type Configure struct {
	By       Actor
	Restored bool // true if the sale is being paused because MySQL lost data (for example, after a restore)
	// Expect contains the values that the caller last read. If one of these settings has another value now, the command
	// is refused.
	Expect *Configure

	// IdentityKey is the [IdentityKey.ID] of the caller's secret. The sale gets this key with its first limit by
	// identity.
	IdentityKey string

	Title         *string
	Description   *string
	ImageURL      *string
	Metadata      *Metadata
	Listed        *bool
	Limits        *Limits
	Shop          *Shop
	StartsAt      *time.Time
	EndsAt        *time.Time
	LimitPerBuyer *int64
	PaymentWindow *int64
	PaymentGrace  *int64
	MaxLines      *int64
	BuyerMetadata *bool
	WaitingList   *bool
	DrawAt        *time.Time // the zero time removes the draw
	EarlyStartsAt *time.Time // the zero time removes early access
	EarlyScope    *string
	ShowStock     *bool
	Hidden        *bool
	Paused        *bool
}

func (c Configure) needs(n *Needs) {
	if c.LimitPerBuyer != nil {
		n.setsLimits = true
	}
	if c.DrawAt != nil {
		n.DrawKeys = true
	}
	if c.DrawAt != nil || c.WaitingList != nil {
		n.setsWaitlist = true
	}
}

// The apply method returns the sale's settings with the command's changes applied, and a note that describes the
// changes for the admin log.
func (c Configure) apply(before Sale, now time.Time) (Settings, string) {
	s := before.Settings
	if c.DrawAt != nil && !c.DrawAt.IsZero() {
		c.WaitingList = cmp.Or(c.WaitingList, new(true))
		// Only orders that were created before the draw time take part in the draw. So a draw time in the past would
		// exclude the most recent orders. Use the next millisecond instead, because an order may be from this one.
		if !c.DrawAt.After(now) && !c.DrawAt.Equal(s.DrawAt) {
			c.DrawAt = new(now.Add(time.Millisecond))
		}
	}
	if c.EarlyStartsAt != nil && c.EarlyStartsAt.IsZero() {
		c.EarlyScope = cmp.Or(c.EarlyScope, new(""))
	}
	changed := s
	c.setFields(&changed)
	c.Limits = new(before.limitsAfterChange(changed))
	note := c.setFields(&s)
	s.IdentityKey = cmp.Or(s.IdentityKey, c.IdentityKey)
	if !s.Limits.UseIdentities() {
		s.IdentityKey = ""
	}
	if c.Restored {
		s.Restored = true
		note = joinNotes("the database was restored", note)
	}
	if !s.Paused {
		s.Restored = false
	}
	return s, note
}

// setFields copies the command's values into the settings, and returns a note that lists the differences.
func (c Configure) setFields(s *Settings) string {
	return joinNotes(
		setField("title", &s.Title, c.Title),
		setField("description", &s.Description, c.Description),
		setField("image_url", &s.ImageURL, c.ImageURL),
		setField("metadata", &s.Metadata, c.Metadata),
		setField("listed", &s.Listed, c.Listed),
		setField("limits", &s.Limits, c.Limits),
		setField("shop", &s.Shop, c.Shop),
		setField("starts_at", &s.StartsAt, c.StartsAt),
		setField("ends_at", &s.EndsAt, c.EndsAt),
		setField("limit_per_buyer", &s.LimitPerBuyer, c.LimitPerBuyer),
		setField("payment_window_seconds", &s.PaymentWindow, c.PaymentWindow),
		setField("payment_grace_seconds", &s.PaymentGrace, c.PaymentGrace),
		setField("max_lines", &s.MaxLines, c.MaxLines),
		setField("buyer_metadata", &s.BuyerMetadata, c.BuyerMetadata),
		setField("waiting_list", &s.WaitingList, c.WaitingList),
		setField("draw_at", &s.DrawAt, c.DrawAt),
		setField("early_starts_at", &s.EarlyStartsAt, c.EarlyStartsAt),
		setField("early_scope", &s.EarlyScope, c.EarlyScope),
		setField("show_stock", &s.ShowStock, c.ShowStock),
		setField("hidden", &s.Hidden, c.Hidden),
		setField("paused", &s.Paused, c.Paused),
	)
}

func (c Configure) decide(w *WorkingSet) Result {
	if w.Sale.Closed {
		return Result{Err: ErrSaleClosed}
	}
	if c.Expect != nil {
		if differences := c.Expect.setFields(new(w.Sale.Settings)); differences != "" {
			return Result{Err: errChangedSince(differences)}
		}
	}
	drawIsDue := w.Sale.AwaitsSealing() && !w.gateNow.Before(w.Sale.DrawAt)
	// Once the time of the draw (DrawAt) has come, an operator must not be able to cancel the draw. An end time at or
	// before DrawAt would cancel the draw, so replace that end time with a time just after DrawAt.
	if drawIsDue && c.EndsAt != nil && !c.EndsAt.After(w.Sale.DrawAt) {
		c.EndsAt = new(w.Sale.DrawAt.Add(time.Millisecond))
	}
	s, note := c.apply(w.Sale, w.gateNow)
	if err := cmp.Or(w.Sale.CheckChange(s, w.gateNow), s.Check(), c.checkTimes(w, s)); err != nil {
		return Result{Err: err}
	}
	if s.Limits.UseIdentities() && s.IdentityKey == "" {
		return Result{Err: ErrNoIdentityKey}
	}
	if s == w.Sale.Settings {
		return Result{Repeat: true}
	}
	// A draw, a limit or the shop can be added or removed only if the sale has no orders. The waiting list can be
	// disabled only if it is empty. But the gate may have accepted orders that are not in the ledger yet. StopOrders
	// makes the gate refuse new orders for a short time, so that the ledger can check these rules against every
	// accepted order.
	newLimits := !s.Limits.differOnlyInUnits(w.Sale.Limits)
	switched := s.HasDraw() != w.Sale.HasDraw() || s.Shop.Enabled != w.Sale.Shop.Enabled
	if newLimits || switched || w.Sale.WaitingList && !s.WaitingList {
		if err := w.checkEscrow(Demand{Kind: StopOrders}); err != nil {
			return Result{Err: err}
		}
	}
	w.putSettings(s, Change{Kind: SaleChanged, By: c.By, Note: note})
	w.commitToDraw(c.By)
	return Result{}
}

// checkTimes checks that the sale's times are in a valid sequence. For example, the start must be before the end. The
// checks run only if the command changes a time.
func (c Configure) checkTimes(w *WorkingSet, s Settings) error {
	if c.EarlyStartsAt != nil || !s.StartsAt.Equal(w.Sale.StartsAt) {
		if err := s.checkEarlyTime(); err != nil {
			return err
		}
	}
	// A new end time in the past is not compared with the other times. This allows an operator to end a sale before its
	// start or before its draw.
	if c.StartsAt != nil || (c.EndsAt != nil && c.EndsAt.After(w.gateNow)) {
		return cmp.Or(s.checkWindow(), s.checkDrawTime())
	}
	if !s.DrawAt.Equal(w.Sale.DrawAt) {
		return s.checkDrawTime()
	}
	return nil
}

// errChangedSince returns the error for an edit that expects other values. The argument lists the differences in the
// format of [setField].
func errChangedSince(differences string) error {
	const detail = "some fields do not have the values in 'expect', so nothing was changed (current → expected): %s"
	return Errorf(ChangedSince, detail, differences)
}

// setField sets *field to *value, and returns a note about the change for the admin log. It returns "" if value is nil
// or the field already has that value.
func setField[T comparable](name string, field, value *T) string {
	if value == nil || *value == *field {
		return ""
	}
	was := *field
	*field = *value
	return fmt.Sprintf("%s: %s → %s", name, formatForNote(was), formatForNote(*value))
}

func formatForNote[T comparable](value T) string {
	if t, isTime := any(value).(time.Time); isTime && t.IsZero() {
		return "none"
	}
	text := []rune(strings.Join(strings.FieldsFunc(fmt.Sprint(value), unicode.IsControl), " "))
	if len(text) > MaxText {
		return string(text[:MaxText]) + "…"
	}
	return string(text)
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}
