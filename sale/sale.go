// Package sale holds Doorbuster's types and the decisions made about them. It
// does no I/O and imports only the standard library.
package sale

import "time"

// Settings is what an operator chooses for a sale.
type Settings struct {
	Slug          string
	Title         string
	Currency      string
	StartsAt      time.Time
	EndsAt        time.Time
	LimitPerBuyer int64 // units over all items; 0 is no limit
	PaymentWindow int64 // seconds; 0 confirms an order as it is created
	PaymentGrace  int64 // seconds past pay_by before an order expires
	MaxLines      int64 // of one order
	BuyerMetadata bool  // a buyer's token may send metadata
	WaitingList   bool
	DrawAt        time.Time // zero without a draw
	EarlyStartsAt time.Time // from when members may order; zero if they may not
	EarlyScope    string    // of a member's token
	ShowStock     bool
	Hidden        bool
	Paused        bool
	Restored      bool // paused after a restore; until it is resumed, nothing expires and it does not close
	Rehearsal     bool // a throwaway sale, kept apart from the shop's
}

// Sale is the ledger's summary of one sale.
type Sale struct {
	Settings
	Closed bool
	Head   Position // the journal's last entry
	Items  int
	Pools  int
	Totals Totals
	Draw   Draw
	// UnpaidSince is when it last went from having no unpaid order to having one.
	UnpaidSince time.Time
	// FirstDeadline is the pay_by at which a worker next looks for overdue orders.
	FirstDeadline time.Time
	// ServeAt is when a worker next looks at the waiting list. It is zero while no waiting order can be served.
	ServeAt time.Time
}

// Position names one entry of a sale's journal. The token tells apart two
// entries that got one number because the database was restored between them.
type Position struct {
	Seq   int64
	Token string
}

// TokenLength is that of a position's token.
const TokenLength = 12

// State is where a sale stands in its life.
type State string

// The states of a sale.
const (
	Scheduled State = "scheduled"
	Open      State = "open"
	Paused    State = "paused"
	Ended     State = "ended"
	Closed    State = "closed"
)

// State returns the sale's state at the given time.
func (s Sale) State(now time.Time) State {
	switch {
	case s.Closed:
		return Closed
	case !now.Before(s.EndsAt):
		return Ended
	case now.Before(s.StartsAt):
		return Scheduled
	case s.Paused:
		return Paused
	}
	return Open
}

// HiddenFromPublic reports whether only the backend may know of the sale. One that
// was ended before its start never starts.
func (s Settings) HiddenFromPublic(now time.Time) bool {
	return s.Hidden && (now.Before(s.StartsAt) || s.EndedBeforeStart())
}

// EndedBeforeStart reports whether the sale was ended before its start.
func (s Settings) EndedBeforeStart() bool { return !s.EndsAt.After(s.StartsAt) }

// Item is one thing on sale.
type Item struct {
	SKU           string
	Name          string
	Price         int64
	Stock         int64 // as it was set; orders hold more than this during a shortfall
	LimitPerBuyer int64 // 0 is no limit
	Paused        bool
	Pools         PoolNames
}

// Catalogue is a sale with all its items and pools, in their order.
type Catalogue struct {
	Sale  Sale
	Items []StockedItem
	Pools []StockedPool
}
