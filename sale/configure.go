package sale

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Configure changes those of a sale's settings that it names.
type Configure struct {
	By       Actor
	Restored bool // with Paused: the database has lost commits

	Title         *string
	StartsAt      *time.Time
	EndsAt        *time.Time
	LimitPerBuyer *int64
	PaymentWindow *int64
	PaymentGrace  *int64
	MaxLines      *int64
	BuyerMetadata *bool
	ShowStock     *bool
	Hidden        *bool
	Paused        *bool
}

func (c Configure) needs(n *Needs) {
	if c.LimitPerBuyer != nil {
		n.setsLimits = true
	}
}

func (c Configure) decide(b *Book) Result {
	if b.Sale.Closed {
		return Result{Err: ErrSaleClosed}
	}
	s := b.Sale.Settings
	note := joinNotes(
		edit("title", &s.Title, c.Title),
		edit("starts_at", &s.StartsAt, c.StartsAt),
		edit("ends_at", &s.EndsAt, c.EndsAt),
		edit("limit_per_buyer", &s.LimitPerBuyer, c.LimitPerBuyer),
		edit("payment_window_seconds", &s.PaymentWindow, c.PaymentWindow),
		edit("payment_grace_seconds", &s.PaymentGrace, c.PaymentGrace),
		edit("max_lines", &s.MaxLines, c.MaxLines),
		edit("buyer_metadata", &s.BuyerMetadata, c.BuyerMetadata),
		edit("show_stock", &s.ShowStock, c.ShowStock),
		edit("hidden", &s.Hidden, c.Hidden),
		edit("paused", &s.Paused, c.Paused),
	)
	if c.Restored {
		s.Restored = true
		note = joinNotes("the database was restored", note)
	}
	if !s.Paused {
		s.Restored = false
	}
	if err := s.Check(); err != nil {
		return Result{Err: err}
	}
	// An end that has passed ends any sale, even one that has yet to start.
	if c.StartsAt != nil || (c.EndsAt != nil && c.EndsAt.After(b.now)) {
		if err := s.checkWindow(); err != nil {
			return Result{Err: err}
		}
	}
	if s == b.Sale.Settings {
		return Result{Repeat: true}
	}
	b.putSettings(s, Change{Kind: SaleChanged, By: c.By, Note: note})
	return Result{}
}

// edit sets a field if a value is given, and words the change for the log.
func edit[T comparable](name string, field, value *T) string {
	if value == nil || *value == *field {
		return ""
	}
	was := *field
	*field = *value
	return fmt.Sprintf("%s: %v → %v", name, was, *value)
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}
