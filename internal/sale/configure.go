package sale

import "time"

// Configure changes those of a sale's settings that it names.
type Configure struct {
	By   Actor
	Note string

	Title         *string
	StartsAt      *time.Time
	EndsAt        *time.Time
	LimitPerBuyer *int64
	PaymentWindow *int64
	PaymentGrace  *int64
	ShowStock     *bool
	Hidden        *bool
	Paused        *bool
}

func (c Configure) needs(n *Needs) { n.setsLimits = n.setsLimits || c.LimitPerBuyer != nil }

func (c Configure) decide(b *Book) Result {
	if b.Sale.Closed {
		return Result{Err: ErrSaleClosed}
	}
	s := b.Sale.Settings
	assign(&s.Title, c.Title)
	assign(&s.StartsAt, c.StartsAt)
	assign(&s.EndsAt, c.EndsAt)
	assign(&s.LimitPerBuyer, c.LimitPerBuyer)
	assign(&s.PaymentWindow, c.PaymentWindow)
	assign(&s.PaymentGrace, c.PaymentGrace)
	assign(&s.ShowStock, c.ShowStock)
	assign(&s.Hidden, c.Hidden)
	assign(&s.Paused, c.Paused)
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
	b.putSettings(s, Change{Kind: SaleChanged, By: c.By, Note: c.Note})
	return Result{}
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
