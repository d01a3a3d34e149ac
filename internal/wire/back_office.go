package wire

import "doorbuster/sale"

// Cancellations selects orders to cancel. An order must match each of ids, buyers
// and sku that is given.
type Cancellations struct {
	IDs    []string `json:"ids,omitempty" maxItems:"10000"`
	Buyers []string `json:"buyers,omitempty" maxItems:"10000"`
	SKU    *string  `json:"sku,omitzero" minLength:"1" doc:"Whole orders that have it among their lines"`
	Cancellation
	Note   string `json:"note,omitempty" doc:"For the log and each order's history"`
	DryRun bool   `json:"dry_run,omitzero" doc:"Only count"`
}

// Cancelled is what cancelling many orders came to, or would come to.
type Cancelled struct {
	DryRun         bool           `json:"dry_run"`
	Matched        int64          `json:"matched"`
	Cancelled      int64          `json:"cancelled"`
	Skipped        int64          `json:"skipped" doc:"Confirmed orders left alone for want of even_if_confirmed"`
	Units          int64          `json:"units" doc:"What the cancelled orders held"`
	WithOtherLines int64          `json:"with_other_lines" doc:"With sku: cancelled orders that had other items too"`
	RefundDue      sale.Sum       `json:"refund_due_minor"`
	Unmatched      []string       `json:"unmatched" doc:"Those of the ids and buyers that no selected order has"`
	Currency       string         `json:"currency"`
	IDs            []sale.OrderID `json:"ids" doc:"The first 1,000 that were cancelled"`
}

// History is an order with what has happened to it.
type History struct {
	Order
	History []Step `json:"history"`
	Blocked bool   `json:"buyer_blocked"`
}

// Step is one change, of an order or in a sale's log.
type Step struct {
	At     string     `json:"at" format:"date-time"`
	Type   sale.Kind  `json:"type"`
	By     sale.Actor `json:"by"`
	Detail string     `json:"detail,omitempty"`
	Note   string     `json:"note,omitempty"`
}

// Log is who has changed what in a sale, newest first.
type Log struct {
	Log  []Step `json:"log"`
	Next int64  `json:"next,omitzero" doc:"The before of the next page, if there is one"`
}

// Blocked lists blocked buyers.
type Blocked struct {
	Buyers []string `json:"buyers"`
}

// Activity is how a sale is going.
type Activity struct {
	From     string              `json:"from" format:"date-time" doc:"The first of the seconds"`
	Orders   []int64             `json:"orders" doc:"Created in each second"`
	Refusals map[sale.Code]int64 `json:"refusals"`
	Unknown  bool                `json:"refusals_unknown,omitzero" doc:"Redis has not answered"`
}

// Erased is what erasing a buyer has come to.
type Erased struct {
	Orders int `json:"orders" doc:"That had the buyer's id until now"`
}

// Currency is one of ISO 4217.
type Currency struct {
	Decimals int `json:"decimals" doc:"How many digits of an amount are the minor unit"`
}

// Whoami says what a key may do.
type Whoami struct {
	Role string `json:"role" enum:"operator,viewer"`
}

// Level is how much a finding matters.
type Level string

// The levels of a finding.
const (
	Fine    Level = "ok"
	Warning Level = "warn"
	Failure Level = "fail"
)

// Finding is the result of one of the doctor's checks.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level" enum:"ok,warn,fail"`
	Detail string `json:"detail"`
	Advice string `json:"advice,omitempty"`
}

// Checkup is all that the doctor has found.
type Checkup struct {
	OK       bool      `json:"ok" doc:"Nothing has failed"`
	Findings []Finding `json:"findings"`
}
