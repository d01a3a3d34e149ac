package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"doorbuster/internal/client"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

//nolint:lll // A struct tag cannot be split across lines.
type cancelCommand struct {
	IDs             []string `arg:"" optional:"" name:"id" help:"The IDs of the orders to cancel. All of these orders must belong to the same sale"`
	Sale            string   `help:"The slug of the sale. It is required unless you give order IDs"`
	Buyer           []string `sep:"none" help:"Cancel only the orders of the buyer with this ID. Repeat the flag to select several buyers"`
	SKU             *string  `help:"Cancel only the orders that contain the item with this SKU. The whole order is cancelled, even if it also contains other items"`
	EvenIfConfirmed bool     `help:"Also cancel orders that are already confirmed. Your shop must then refund the payments for those orders"`
	Restock         bool     `negatable:"" default:"true" help:"Put the units of the cancelled orders back on sale. This is the default. With --no-restock, the units are removed from the stock"`
	Keep            *string  `xor:"preview" placeholder:"AMOUNT" help:"The amount that your shop keeps from the payments, such as a fee of 10.00. Only the rest must be refunded. This flag needs exactly one order ID"`
	Note            string   `help:"A note that explains the cancellation. The note is saved in the sale's log and in each order's history"`
	DryRun          bool     `xor:"preview" help:"Show how many orders would be cancelled, but do not cancel them"`
	Remote          remote   `embed:""`
}

func (c *cancelCommand) Run(ctx context.Context) error {
	if c.Keep != nil {
		return c.cancelWithFee(ctx)
	}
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

func (c *cancelCommand) cancelWithFee(ctx context.Context) error {
	if len(c.IDs) != 1 || len(c.Buyer) > 0 || c.SKU != nil {
		return badInput{errors.New("--keep needs exactly one order ID, and cannot be used with --buyer or --sku")}
	}
	bodyFor := func(o wire.Order) (body wire.OperatorCancellation, err error) {
		body.Cancellation = wire.Cancellation{EvenIfConfirmed: c.EvenIfConfirmed, Restock: &c.Restock}
		body.Note = c.Note
		body.Keep, err = parseAmount("--keep", *c.Keep, o.Currency)
		return body, err
	}
	return postToOrder(ctx, c.Remote, c.IDs[0], "cancel", bodyFor)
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
