// Package sale contains Doorbuster's domain types and business rules. It does no I/O and imports only the standard
// library.
package sale

import "time"

// Settings contains the options that an operator chooses for a sale.
type Settings struct {
	Slug          string
	Title         string
	Description   string   // public plain text, which may contain line breaks
	ImageURL      string   // the address of a public picture
	Metadata      Metadata // the shop's own values, which buyers never see
	Listed        bool     // whether the sale appears in the public calendar
	Shop          Shop
	Currency      string
	StartsAt      time.Time
	EndsAt        time.Time
	LimitPerBuyer int64 // the maximum units per buyer, across all items; 0 means no limit
	Limits        Limits
	// The [IdentityKey.ID] of the secret that hashes this sale's identities; empty if no limit needs one.
	IdentityKey   string
	PaymentWindow int64 // the time allowed for paying, in seconds; 0 confirms each order at once
	PaymentGrace  int64 // the seconds after pay_by before an unpaid order expires
	MaxLines      int64 // the maximum number of lines in one order
	BuyerMetadata bool  // whether requests with a buyer token may include metadata
	WaitingList   bool
	DrawAt        time.Time // when the draw is made; zero if the sale has no draw
	EarlyStartsAt time.Time // when buyers with early access may start to order; zero if there is no early access
	EarlyScope    string    // the scope that a buyer's token must have to get early access
	ShowStock     bool
	Hidden        bool
	Paused        bool
	// Restored is true if the sale was paused because the database was restored from a backup. Until an operator
	// resumes the sale, no order expires and the sale does not close.
	Restored  bool
	Rehearsal bool // true for a temporary load-test sale, which sends no webhooks and is not in the list of sales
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
	// UnpaidSince is the last time at which the number of unpaid orders rose from 0 to 1.
	UnpaidSince time.Time
	// FirstDeadline tells workers when to check for overdue orders. It is at or before the earliest payment deadline
	// (pay_by) of the unpaid orders. There is one exception: if a worker fails to expire an overdue order,
	// FirstDeadline is moved forward to delay the next attempt.
	FirstDeadline time.Time
	// ServeAt is when a worker will next try to give units to waiting orders. It is zero while none of the waiting
	// orders can get units.
	ServeAt time.Time
}

// Position identifies one entry in a sale's journal. After the database is restored from a backup, a new entry can get
// the same sequence number as a lost entry. The random Token distinguishes the two entries.
type Position struct {
	Seq   int64
	Token string
}

// TokenLength is the number of characters in [Position.Token].
const TokenLength = 12

// State is the stage that a sale has reached in its lifecycle.
type State string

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

// HiddenFromPublic reports whether the sale is hidden from buyers, so that only the shop's backend can see it. A hidden
// sale becomes public when it starts. If an operator ended the sale before it could start, the sale stays hidden.
func (s Settings) HiddenFromPublic(now time.Time) bool {
	return s.Hidden && (now.Before(s.StartsAt) || s.EndedBeforeStart())
}

// EndedBeforeStart reports whether the sale's end time is at or before its start time, so that the sale never opens.
func (s Settings) EndedBeforeStart() bool { return !s.EndsAt.After(s.StartsAt) }

// Item is one product that a sale offers.
type Item struct {
	SKU           string
	Name          string
	Price         int64
	Stock         int64 // the stock set by the operator; it may be less than the number of held units
	LimitPerBuyer int64 // the maximum units of this item per buyer; 0 means no limit
	Paused        bool
	Pools         PoolNames
	ImageURL      string
	RegularPrice  int64 // the item's price outside the sale; 0 if it is not given
	Metadata      Metadata
}

// Catalogue is a sale with all of its items and pools. The items and pools are sorted by their position in the sale.
type Catalogue struct {
	Sale  Sale
	Items []StockedItem
	Pools []StockedPool
}
