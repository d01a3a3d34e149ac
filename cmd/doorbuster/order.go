package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"doorbuster/internal/client"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

//nolint:lll // A struct tag cannot be split across lines.
type orderCommands struct {
	Show   showOrderCommand   `cmd:"" help:"Show an order with its payments and history"`
	List   listOrdersCommand  `cmd:"" help:"List the recorded orders of one sale"`
	Find   findCommand        `cmd:"" help:"Find orders in all sales. Search with either --buyer or --reference, but not both"`
	Change changeOrderCommand `cmd:"" help:"Replace the items and quantities of a waiting, unpaid or confirmed order"`
	Pay    payCommand         `cmd:"" help:"Report that the buyer has paid, for example the balance of a changed order. This command does not move any money"`
	Refund refundCommand      `cmd:"" help:"Report that you have refunded money to the buyer. This command does not move any money"`
	Cancel cancelCommand      `cmd:"" help:"Cancel orders in one sale. Select the orders by order ID, by buyer or by SKU"`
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
	printOrderSummary(o.Order)
	if len(o.FirstLines) > 0 {
		fmt.Println("First ordered:", printable(wire.Order{Lines: o.FirstLines}.SaleLines().String()))
	}
	fmt.Println()
	printHistory(o)
}

func printOrderSummary(o wire.Order) {
	rows := [][]string{
		{"Order", string(o.ID)},
		{"Buyer", o.Buyer},
		{"Items", fmt.Sprintf("%v, %s in total", o.SaleLines(), money.Format(o.Total, o.Currency))},
		{"Status", strings.TrimSpace(fmt.Sprintf("%s %s", o.Status, o.Reason))},
	}
	if o.Balance != 0 {
		rows = append(rows, []string{"Balance", describeBalance(o)})
	}
	if fee := keptFee(o); fee > 0 {
		rows = append(rows, []string{"Fee", "the shop keeps " + money.Format(fee, o.Currency)})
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
	var found wire.Orders
	var err error
	for more := true; more && err == nil; {
		var page wire.Orders
		page, err = client.Get[wire.Orders](ctx, c.Remote.client(), client.Path("orders")+"?"+query.Encode())
		found.Orders = append(found.Orders, page.Orders...)
		query.Set("after", page.Next)
		more = page.Next != ""
	}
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

func describePayment(p wire.Payment, currency string) string {
	parts := []string{p.Reference + ": " + money.Format(p.Amount, currency)}
	if p.Discount > 0 {
		parts = append(parts, "with a discount of "+money.Format(p.Discount, currency))
	}
	status := string(p.Status)
	if p.Reason != "" {
		status += " (reason: " + p.Reason + ")"
	}
	parts = append(parts, status)
	if p.Refunded > 0 && p.Status != sale.Refunded {
		parts = append(parts, money.Format(p.Refunded, currency)+" of it refunded")
	}
	if p.Due > 0 && p.Due < p.Amount {
		parts = append(parts, money.Format(p.Due, currency)+" of it still to refund")
	}
	return strings.Join(parts, ", ")
}

func describeBalance(o wire.Order) string {
	if o.Balance > 0 {
		return "the buyer must still pay " + money.Format(o.Balance, o.Currency)
	}
	return "the buyer is owed " + money.Format(-o.Balance, o.Currency)
}

// keptFee returns the amount that the shop keeps from a cancelled order.
func keptFee(o wire.Order) (fee int64) {
	if o.Status != sale.Cancelled {
		return 0
	}
	for _, p := range o.Payments {
		fee += p.Amount - p.Refunded - p.Due
	}
	return fee
}
