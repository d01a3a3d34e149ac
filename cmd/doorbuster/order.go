package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

//nolint:lll // A struct tag cannot be split across lines.
type orderCommands struct {
	Show   showOrderCommand `cmd:"" help:"Show an order with its payments and history"`
	Find   findCommand      `cmd:"" help:"Find orders in all sales. Search with either --buyer or --reference, but not both"`
	Cancel cancelCommand    `cmd:"" help:"Cancel orders in one sale. Select the orders by order ID, by buyer or by SKU"`
}

type showOrderCommand struct {
	ID     string `arg:"" help:"The ID of the order"`
	Remote remote `embed:""`
}

func (c *showOrderCommand) Run(ctx context.Context) error {
	o, err := client.Get[wire.History](ctx, c.Remote.client(), client.Path("orders", c.ID))
	return show(c.Remote, o, err, printOrder)
}

func printOrder(o wire.History) {
	rows := [][]string{
		{"Order", string(o.ID)},
		{"Buyer", o.Buyer},
		{"Items", fmt.Sprintf("%v, %s in total", o.SaleLines(), money.Format(o.Total, o.Currency))},
		{"Status", strings.TrimSpace(fmt.Sprintf("%s %s", o.Status, o.Reason))},
	}
	if o.Status == sale.Unpaid {
		rows = append(rows, []string{"Pay by", localTime(o.PayBy)})
	}
	if o.Lot != "" {
		rows = append(rows, []string{"Lot", fmt.Sprintf("%s, chances: %d", o.Lot, o.Chances)})
	}
	if o.Place != 0 {
		rows = append(rows, []string{"Place", fmt.Sprint(o.Place)})
	}
	if o.Metadata != "" {
		rows = append(rows, []string{"Metadata", string(o.Metadata)})
	}
	for _, p := range o.Payments {
		rows = append(rows, []string{"Payment", describePayment(p, o.Currency)})
	}
	printTable(rows...)
	fmt.Println()
	printHistory(o)
}

func printHistory(o wire.History) {
	rows := [][]string{{localTime(o.CreatedAt), "reserved", "", ""}}
	for _, step := range o.History {
		rows = append(rows, []string{
			localTime(step.At),
			string(step.Type),
			"by " + string(step.By),
			strings.TrimSpace(step.Detail + " " + step.Note),
		})
	}
	printTable(rows...)
}

//nolint:lll // A struct tag cannot be split across lines.
type findCommand struct {
	Buyer     string `xor:"by" required:"" help:"Find the orders of the buyer with this ID"`
	Reference string `xor:"by" required:"" help:"Find the orders that have a payment with this reference (your own ID for the payment)"`
	Remote    remote `embed:""`
}

func (c *findCommand) Run(ctx context.Context) error {
	query := url.Values{"buyer": {c.Buyer}, "reference": {c.Reference}}
	found, err := client.Get[wire.Orders](ctx, c.Remote.client(), client.Path("orders")+"?"+query.Encode())
	if err := show(c.Remote, found, err, printOrders); err != nil {
		return err
	}
	if len(found.Orders) == 0 {
		return errors.New("no order was found; the search needs an exact match, including letter case and spaces")
	}
	return nil
}

func printOrders(found wire.Orders) {
	if len(found.Orders) == 0 {
		return
	}
	rows := [][]string{{"ORDER", "CREATED", "STATUS", "TOTAL", "ITEMS", "BUYER"}}
	for _, o := range found.Orders {
		rows = append(rows, []string{
			string(o.ID),
			localTime(o.CreatedAt),
			string(o.Status),
			money.Format(o.Total, o.Currency),
			o.SaleLines().String(),
			o.Buyer,
		})
	}
	printTable(rows...)
}

//nolint:lll // A struct tag cannot be split across lines.
type cancelCommand struct {
	IDs             []string `arg:"" optional:"" name:"id" help:"The IDs of the orders to cancel. All of these orders must belong to the same sale"`
	Sale            string   `help:"The slug of the sale. It is required unless you give order IDs"`
	Buyer           []string `sep:"none" help:"Cancel only the orders of the buyer with this ID. Repeat the flag to select several buyers"`
	SKU             *string  `help:"Cancel only the orders that contain the item with this SKU. The whole order is cancelled, even if it also contains other items"`
	EvenIfConfirmed bool     `help:"Also cancel orders that are already confirmed. Your shop must then refund the payments for those orders"`
	Restock         bool     `negatable:"" default:"true" help:"Put the units of the cancelled orders back on sale. This is the default. With --no-restock, the units are removed from the stock"`
	Note            string   `help:"A note that explains the cancellation. The note is saved in the sale's log and in each order's history"`
	DryRun          bool     `help:"Show how many orders would be cancelled, but do not cancel them"`
	Remote          remote   `embed:""`
}

func (c *cancelCommand) Run(ctx context.Context) error {
	if c.Sale == "" && len(c.IDs) > 0 {
		c.Sale, _, _ = strings.Cut(c.IDs[0], ".")
	}
	selectsOrders := len(c.IDs) > 0 || len(c.Buyer) > 0 || c.SKU != nil
	if c.Sale == "" || !selectsOrders {
		return badInput{errors.New("select the orders to cancel: give order IDs, or give --sale with --buyer or --sku")}
	}
	request := client.Request{Method: http.MethodPost, Path: client.Path("sales", c.Sale, "cancellations")}
	selection := wire.Cancellations{
		IDs:          c.IDs,
		Buyers:       c.Buyer,
		SKU:          c.SKU,
		Cancellation: wire.Cancellation{EvenIfConfirmed: c.EvenIfConfirmed, Restock: &c.Restock},
		Note:         c.Note,
		DryRun:       c.DryRun,
	}
	done := startSpinner("cancelling")
	result, err := client.Send[wire.Cancelled](ctx, c.Remote.client(), request, selection)
	done()
	if unknownOutcome(err) && !c.DryRun {
		err = fmt.Errorf("%w; some orders may have been cancelled; run this command again to cancel the rest", err)
	}
	if err := show(c.Remote, result, err, printCancelled); err != nil {
		return err
	}
	switch {
	case len(result.Unmatched) > 0:
		return errors.New("no order matches " + printable(strings.Join(result.Unmatched, ", ")))
	case result.Matched == 0:
		return errors.New("no order matches the selection")
	case result.Skipped > 0 && !c.DryRun:
		return errors.New("some of the matching orders were not cancelled")
	}
	return nil
}

func printCancelled(c wire.Cancelled) {
	verb := "Cancelled"
	if c.DryRun {
		verb = "Would cancel"
	}
	fmt.Printf("%s %d of %d matching orders. Those %d orders held %d units.\n",
		verb, c.Cancelled, c.Matched, c.Cancelled, c.Units)
	if c.WithOtherLines > 0 {
		fmt.Printf("%d of those orders also contain other items. Those items are cancelled too.\n",
			c.WithOtherLines)
	}
	if c.RefundDue != (sale.Sum{}) {
		fmt.Printf("Amount to refund: %s.\n", money.FormatSum(c.RefundDue, c.Currency))
	}
	if c.Skipped > 0 {
		fmt.Printf("%d confirmed orders were skipped. To cancel them too, add --even-if-confirmed.\n", c.Skipped)
	}
}

func describePayment(p wire.Payment, currency string) string {
	parts := []string{p.Reference + ": " + money.Format(p.Amount, currency)}
	if p.Discount > 0 {
		parts = append(parts, "with a discount of "+money.Format(p.Discount, currency))
	}
	parts = append(parts, strings.TrimSpace(string(p.Status)+" "+p.Reason))
	if p.Refunded > 0 && p.Status != sale.Refunded {
		parts = append(parts, money.Format(p.Refunded, currency)+" of it refunded")
	}
	return strings.Join(parts, ", ")
}
