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

type orderCommands struct {
	Show   showOrderCommand `cmd:"" help:"Show an order with its payments and history"`
	Find   findCommand      `cmd:"" help:"Search all sales, by buyer or by payment reference"`
	Cancel cancelCommand    `cmd:"" help:"Cancel orders, by ids, buyers or SKU"`
}

type showOrderCommand struct {
	ID     string `arg:"" help:"The order's id"`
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
		{"Items", fmt.Sprintf("%v, %s in all", o.SaleLines(), money.Format(o.Total, o.Currency))},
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

type findCommand struct {
	Buyer     string `xor:"by" required:"" help:"The buyer's id"`
	Reference string `xor:"by" required:"" help:"A payment's reference"`
	Remote    remote `embed:""`
}

func (c *findCommand) Run(ctx context.Context) error {
	query := url.Values{"buyer": {c.Buyer}, "reference": {c.Reference}}
	found, err := client.Get[wire.Orders](ctx, c.Remote.client(), client.Path("orders")+"?"+query.Encode())
	if err := show(c.Remote, found, err, printOrders); err != nil {
		return err
	}
	if len(found.Orders) == 0 {
		return errors.New("no order was found; ids are compared exactly, letter case and spaces included")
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

type cancelCommand struct {
	IDs             []string `arg:"" optional:"" name:"id" help:"Orders of one sale"`
	Sale            string   `help:"The sale; needed unless ids are given"`
	Buyer           []string `sep:"none" help:"Only this buyer's orders; may be repeated"`
	SKU             *string  `help:"Only orders that have this item, with all their lines"`
	EvenIfConfirmed bool     `help:"Cancel confirmed orders too; their payments become due for a refund"`
	Restock         bool     `negatable:"" default:"true" help:"Put the units back on sale"`
	Note            string   `help:"For the log and each order's history"`
	DryRun          bool     `help:"Only count"`
	Remote          remote   `embed:""`
}

func (c *cancelCommand) Run(ctx context.Context) error {
	if c.Sale == "" && len(c.IDs) > 0 {
		c.Sale, _, _ = strings.Cut(c.IDs[0], ".")
	}
	selectsOrders := len(c.IDs) > 0 || len(c.Buyer) > 0 || c.SKU != nil
	if c.Sale == "" || !selectsOrders {
		return badInput{errors.New("give orders' ids, or --sale with --buyer or --sku")}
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
		err = fmt.Errorf("%w; some may be cancelled, and running this again finishes the job", err)
	}
	if err := show(c.Remote, result, err, printCancelled); err != nil {
		return err
	}
	switch {
	case len(result.Unmatched) > 0:
		return errors.New("no order matches " + printable(strings.Join(result.Unmatched, ", ")))
	case result.Matched == 0:
		return errors.New("no order matches")
	case result.Skipped > 0 && !c.DryRun:
		return errors.New("not all were cancelled")
	}
	return nil
}

func printCancelled(c wire.Cancelled) {
	verb := "Cancelled"
	if c.DryRun {
		verb = "Would cancel"
	}
	fmt.Printf("%s %d of %d matching orders, which held %d units.\n", verb, c.Cancelled, c.Matched, c.Units)
	if c.WithOtherLines > 0 {
		fmt.Printf("%d of those have other items too, which go with them.\n", c.WithOtherLines)
	}
	if c.RefundDue != (sale.Sum{}) {
		fmt.Printf("Due for a refund: %s.\n", money.FormatSum(c.RefundDue, c.Currency))
	}
	if c.Skipped > 0 {
		fmt.Printf("%d are confirmed, and need --even-if-confirmed.\n", c.Skipped)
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
