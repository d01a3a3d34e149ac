package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

//nolint:lll // A struct tag cannot be split across lines.
type saleCommands struct {
	Create   createCommand    `cmd:"" help:"Create a sale from a YAML or JSON file"`
	Copy     copyCommand      `cmd:"" help:"Create a new sale with the settings and stock of an existing sale, but with a new start time"`
	List     listCommand      `cmd:"" help:"List or search the sales, newest first"`
	Show     showCommand      `cmd:"" help:"Show a sale's state, stock, order counts and money totals"`
	Edit     editCommand      `cmd:"" help:"Change the settings of a sale, or of one item in the sale"`
	Pause    pauseCommand     `cmd:"" help:"Stop accepting new orders for a sale, or for one item in the sale"`
	Resume   resumeCommand    `cmd:"" help:"Accept new orders again for a paused sale or a paused item"`
	Restock  restockCommand   `cmd:"" help:"Add or remove units in the stock of an item, or in a pool (a stock that several items share)"`
	SetStock setStockCommand  `cmd:"" help:"Set the total stock of an item to an exact number. This also works for a pool (a stock that several items share)"`
	End      endCommand       `cmd:"" help:"End a sale now. Buyers can still pay for their unpaid orders"`
	Erase    eraseSaleCommand `cmd:"" help:"Permanently remove the buyers' IDs, metadata and notes from a closed sale"`
	Delete   deleteCommand    `cmd:"" help:"Delete a sale. This works only if the sale is closed, or if it has never had an order"`
	Export   exportCommand    `cmd:"" help:"Save a sale's orders, order lines, payments or shipments as a CSV file"`
	Block    blockCommand     `cmd:"" help:"Block buyers in a sale, so that their new orders are refused"`
	Unblock  unblockCommand   `cmd:"" help:"Unblock buyers in a sale, so that they can order again"`

	SkipEvent skipEventCommand `cmd:"" help:"Give up the event that the webhook's receiver keeps refusing, so that the sale's later events are sent"`
}

// OneSale contains the common argument and flags of the commands for a single sale.
type OneSale struct {
	Sale   string `arg:"" help:"The sale's slug (its short name in URLs and commands)"`
	Remote remote `embed:""`
}

type showCommand struct{ OneSale }

func (c *showCommand) Run(ctx context.Context) error {
	s, err := c.Remote.client().Sale(ctx, c.Sale)
	return show(c.Remote, s, err, printSale)
}

func printSale(s wire.Sale) {
	t := s.Totals
	state := string(s.State)
	if s.Paused && s.State == sale.Scheduled {
		state += ", and paused"
	}
	queued := fmt.Sprint(s.Queued)
	gateProblems := map[string]string{"unreachable": "Redis is unreachable", "rebuilding": "its gate is being rebuilt"}
	gateProblem := gateProblems[s.Gate]
	if gateProblem != "" {
		state += ", but cannot accept orders because " + gateProblem
		queued = "an unknown number"
	}
	orders := fmt.Sprintf("%s queued, %d unpaid, %d confirmed, %d expired, %d cancelled, %d failed",
		queued, t.Unpaid, t.Confirmed, t.Expired, t.Cancelled, t.Failed)
	refunds := fmt.Sprintf("%s to be refunded, %s already refunded",
		money.FormatSum(t.RefundDueMinor, s.Currency), money.FormatSum(t.RefundedMinor, s.Currency))
	rows := [][]string{
		{"Sale", fmt.Sprintf("%s (%s)", s.Title, s.Slug)},
		{"State", fmt.Sprintf("%s; %s", state, period(s.StartsAt, s.EndsAt))},
		{"Orders", orders},
		{"Takings", money.FormatSum(t.TakingsMinor, s.Currency)},
		{"Refunds", refunds},
		{"Partial payments", money.FormatSum(t.PartialMinor, s.Currency)},
		{"Discounts", money.FormatSum(t.DiscountMinor, s.Currency)},
	}
	if s.Shop != nil {
		shipping := "nothing is shipped"
		if len(s.Shop.ShipTo) > 0 {
			shipping = "shipping to " + strings.Join(s.Shop.ShipTo, ", ") + " costs " +
				money.Format(s.Shop.Shipping, s.Currency)
		}
		rows = append(rows, []string{"Shop", cmp.Or(s.ShopPage, "/s/"+s.Slug) + "; " + shipping})
	}
	if s.Metadata != "" {
		rows = append(rows, []string{"Metadata", string(s.Metadata)})
	}
	if w := s.Webhook; w != nil && w.LastError != "" {
		rows = append(rows, []string{"Webhook", fmt.Sprintf("%.0f s behind; %s", w.LagSeconds, w.LastError)})
	}
	printTable(append(rows, fairnessRows(s)...)...)
	fmt.Println()
	printItems(s)
	printPools(s)
	for _, item := range s.Items {
		printShortfall(item.SKU, item.Stock, item.Shortfall)
	}
	for _, pool := range s.Pools {
		printShortfall(pool.Name, pool.Stock, pool.Shortfall)
	}
}

// fairnessRows returns the table rows for the sale's limits, early access, waiting list and draw. It returns no rows
// for a sale that has none of these features.
func fairnessRows(s wire.Sale) (rows [][]string) {
	if limits, err := wire.SaleLimits(s.Limits); err == nil && limits.Any() {
		rows = append(rows, []string{"Limits", limits.String()})
	}
	if s.EarlyStartsAt != "" {
		rows = append(rows, []string{"Early access", "from " + localTime(s.EarlyStartsAt)})
	}
	if s.WaitingList {
		rows = append(rows, []string{"Waiting list", fmt.Sprint(s.Totals.Waiting, " waiting")})
	}
	if s.Draw == nil {
		return rows
	}
	draw := s.Draw.State + "; scheduled for " + localTime(s.DrawAt)
	if s.Draw.Lots != nil {
		draw += fmt.Sprintf("; %d lots", *s.Draw.Lots)
	}
	return append(rows, []string{"Draw", draw}, []string{"", "commitment " + s.Draw.Commitment})
}

func printPools(s wire.Sale) {
	if len(s.Pools) == 0 {
		return
	}
	rows := [][]string{{"POOL", "STOCK", "AVAILABLE", "UNPAID", "CONFIRMED", "ITEMS"}}
	for _, pool := range s.Pools {
		rows = append(rows, []string{
			pool.Name,
			fmt.Sprint(pool.Stock),
			fmt.Sprint(pool.Available),
			fmt.Sprint(pool.Unpaid),
			fmt.Sprint(pool.Confirmed),
			skusInPool(pool.Name, s.Items, func(i wire.Item) (string, []string) { return i.SKU, i.Pools }),
		})
	}
	fmt.Println()
	printTable(rows...)
}

// skusInPool returns the SKUs of the items in a pool, separated by commas.
func skusInPool[Item any](pool string, items []Item, describe func(Item) (sku string, pools []string)) string {
	var skus []string
	for _, item := range items {
		if sku, pools := describe(item); slices.Contains(pools, pool) {
			skus = append(skus, sku)
		}
	}
	return strings.Join(skus, ", ")
}

func printItems(s wire.Sale) {
	rows := [][]string{{"SKU", "PRICE", "STOCK", "AVAILABLE", "UNPAID", "CONFIRMED", "NAME"}}
	for _, item := range s.Items {
		name := item.Name
		if item.Paused {
			name += " (paused)"
		}
		rows = append(rows, []string{
			item.SKU,
			money.Format(item.Price, s.Currency),
			fmt.Sprint(item.Stock),
			fmt.Sprint(item.Available),
			fmt.Sprint(item.Unpaid),
			fmt.Sprint(item.Confirmed),
			name,
		})
	}
	if s.WaitingList {
		const beforeName = 6
		rows[0] = slices.Insert(rows[0], beforeName, "WAITING")
		for i, item := range s.Items {
			rows[i+1] = slices.Insert(rows[i+1], beforeName, fmt.Sprint(item.Waiting))
		}
	}
	printTable(rows...)
}
