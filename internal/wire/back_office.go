package wire

import "doorbuster/sale"

// Cancellations is the body of a request to cancel many orders. An order is cancelled only if it matches every filter
// (IDs, Buyers and SKU) that the request contains.
//
//nolint:lll // a struct tag cannot be split over several lines
type Cancellations struct {
	IDs    []string `json:"ids,omitempty" maxItems:"10000"`
	Buyers []string `json:"buyers,omitempty" maxItems:"10000"`
	SKU    *string  `json:"sku,omitzero" minLength:"1" doc:"Selects the orders that contain this item. The whole order is cancelled, even if it also contains other items."`
	Cancellation
	Note   string `json:"note,omitempty" doc:"An optional note, which appears in the sale's change log and in the history of each cancelled order."`
	DryRun bool   `json:"dry_run,omitzero" doc:"Set this to true to count the matching orders without cancelling them."`
}

// Cancelled is the result of cancelling many orders. For a dry run, it shows what the result would be.
//
//nolint:lll // a struct tag cannot be split over several lines
type Cancelled struct {
	DryRun         bool           `json:"dry_run"`
	Matched        int64          `json:"matched"`
	Cancelled      int64          `json:"cancelled"`
	Skipped        int64          `json:"skipped" doc:"The number of confirmed orders that were not cancelled, because the request did not set 'even_if_confirmed'."`
	Units          int64          `json:"units" doc:"The number of units that the cancelled orders held."`
	WithOtherLines int64          `json:"with_other_lines" doc:"The number of cancelled orders that contained other items besides the SKU in the request."`
	RefundDue      sale.Sum       `json:"refund_due_minor"`
	Unmatched      []string       `json:"unmatched" doc:"The order IDs and buyer IDs from the request that did not match any order."`
	Currency       string         `json:"currency"`
	IDs            []sale.OrderID `json:"ids" doc:"The IDs of the first 1,000 cancelled orders."`
}

// History is an order together with the list of its changes.
//
//nolint:lll // a struct tag cannot be split over several lines
type History struct {
	Order
	History           []Step `json:"history"`
	Blocked           bool   `json:"buyer_blocked"`
	BlockedEverywhere bool   `json:"buyer_blocked_everywhere" doc:"True if the buyer is blocked in all sales."`
	Erased            bool   `json:"buyer_erased" doc:"True if the order contains neither the buyer's ID nor metadata any more."`
	FirstLines        []Line `json:"first_lines,omitempty" doc:"The lines that the buyer ordered at first. Present only if the order's lines have been changed."`
}

// OrdersWithBlocks is a page of a sale's orders that also says which of the page's buyers are blocked.
//
//nolint:lll // a struct tag cannot be split over several lines
type OrdersWithBlocks struct {
	Orders
	Blocked           []string `json:"buyers_blocked,omitempty" doc:"The buyers on this page who are blocked in this one sale."`
	BlockedEverywhere []string `json:"buyers_blocked_everywhere,omitempty" doc:"The buyers on this page who are blocked in all sales."`
}

// Step is one change in an order's history or in a sale's change log.
type Step struct {
	At     string     `json:"at" format:"date-time"`
	Type   sale.Kind  `json:"type"`
	By     sale.Actor `json:"by"`
	Detail string     `json:"detail,omitempty"`
	Note   string     `json:"note,omitempty"`
}

// Log is one page of a sale's change log, which shows who changed what. The newest change comes first.
//
//nolint:lll // a struct tag cannot be split over several lines
type Log struct {
	Log  []Step `json:"log"`
	Next int64  `json:"next,omitzero" doc:"To get the next page, send this value as the query parameter 'before'. The last page does not contain this field."`
}

// Blocked is a list of blocked buyers, or one page of such a list.
//
//nolint:lll // a struct tag cannot be split over several lines
type Blocked struct {
	Buyers []string `json:"buyers"`
	Next   string   `json:"next,omitzero" doc:"To get the next page, send this value as the query parameter 'after'. Present only in a paged list that has more pages."`
}

// Activity contains two statistics for a sale: the number of orders per second over a recent period, and the number of
// refused requests for each error code.
//
//nolint:lll // a struct tag cannot be split over several lines
type Activity struct {
	From     string              `json:"from" format:"date-time" doc:"The time of the first entry in the list 'orders'. The list has one entry for each second."`
	Orders   []int64             `json:"orders" doc:"The number of orders that were created in each second, starting at the time in the field 'from'."`
	Refusals map[sale.Code]int64 `json:"refusals"`
	Unknown  bool                `json:"refusals_unknown,omitzero" doc:"True if the numbers of refused requests could not be read from Redis."`
}

// SaleErasure is the body of a request to erase the buyers of a closed sale.
//
//nolint:lll // a struct tag cannot be split over several lines
type SaleErasure struct {
	KeepConfirmed bool `json:"keep_confirmed,omitzero" doc:"Set this to true to skip each buyer who has a confirmed order or a refund due. All orders of such a buyer stay as they are."`
}

// Erased is the result of erasing personal data. For a dry run, it shows what the result would be.
//
//nolint:lll // a struct tag cannot be split over several lines
type Erased struct {
	DryRun                bool     `json:"dry_run"`
	Orders                int64    `json:"orders" doc:"The number of orders that were anonymised."`
	ConfirmedWithMetadata int64    `json:"confirmed_with_metadata" doc:"The number of confirmed orders that lost their metadata. The metadata may contain the address for an order that you have not shipped yet."`
	KeptOrders            int64    `json:"kept_orders" doc:"The number of orders that were skipped because of the option 'keep_confirmed'."`
	LiveSales             []string `json:"live_sales" doc:"The slugs of the sales that were skipped because of the option 'closed_only'. These sales are not closed, and the buyer has an order in each of them."`
}

// Currency describes an ISO 4217 currency.
//
//nolint:lll // a struct tag cannot be split over several lines
type Currency struct {
	Decimals int `json:"decimals" doc:"The number of decimal places of the currency. For example, with 2 decimal places, an amount of 12900 means 129.00."`
}

// Whoami contains the role of the key with which the caller authenticated.
//
//nolint:lll // a struct tag cannot be split over several lines
type Whoami struct {
	Role    string `json:"role" enum:"operator,viewer"`
	DoorURL string `json:"door_url,omitzero" doc:"The address at which buyers reach the door. Present only if DOORBUSTER_URL is set."`
}

// Health says whether the parts of the deployment are reachable now.
//
//nolint:lll // a struct tag cannot be split over several lines
type Health struct {
	MySQL   bool   `json:"mysql_up"`
	Redis   bool   `json:"redis_up"`
	Workers *int64 `json:"workers,omitzero" doc:"The number of workers that were alive in the last 10 seconds. Absent if the number could not be read from Redis."`
}

// Level is the severity of a [Finding].
type Level string

const (
	Fine    Level = "ok"
	Warning Level = "warn"
	Failure Level = "fail"
)

// Finding is the result of one deployment check by the command "doorbuster doctor".
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level" enum:"ok,warn,fail"`
	Detail string `json:"detail"`
	Advice string `json:"advice,omitempty"`
}

// Checkup contains the results of all checks of the deployment.
type Checkup struct {
	OK       bool      `json:"ok" doc:"True if no entry in 'findings' has its 'level' set to 'fail'."`
	Findings []Finding `json:"findings"`
}
