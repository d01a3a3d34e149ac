package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"doorbuster/internal/client"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
)

// postToOrder reads an order, and calls bodyFor to build a request from the order's current state. It sends the request
// to the order's route with the given action, such as "cancel". It then prints the changed order.
func postToOrder[Body any](
	ctx context.Context, r remote, id, action string, bodyFor func(wire.Order) (Body, error),
) error {
	before, err := client.Get[wire.History](ctx, r.client(), client.Path("orders", id))
	if err != nil {
		return err
	}
	body, err := bodyFor(before.Order)
	if err != nil {
		return badInput{err}
	}
	request := client.Request{Method: http.MethodPost, Path: client.Path("orders", id, action)}
	after, err := client.Send[wire.Order](ctx, r.client(), request, body)
	return show(r, after, err, printOrderSummary)
}

// parseAmount converts a flag's decimal amount, such as 10.00, to minor units.
func parseAmount(flag, text, currency string) (int64, error) {
	amount, err := money.Reader{}.Price(text, currency)
	if err != nil {
		return 0, fmt.Errorf("%s %q %w", flag, text, err)
	}
	return amount, nil
}

//nolint:lll // A struct tag cannot be split across lines.
type changeOrderCommand struct {
	ID     string   `arg:"" help:"The ID of the order"`
	Lines  []string `arg:"" name:"sku=quantity" sep:"none" help:"All items that the order should have after the change, such as size-43=1"`
	Remote remote   `embed:""`
}

func (c *changeOrderCommand) Run(ctx context.Context) error {
	return postToOrder(ctx, c.Remote, c.ID, "change", func(o wire.Order) (wire.LinesChange, error) {
		change := wire.LinesChange{Version: o.Version}
		for _, text := range c.Lines {
			cut := strings.LastIndex(text, "=")
			quantity, err := strconv.ParseInt(text[cut+1:], 10, 64)
			if cut < 0 || err != nil {
				return change, fmt.Errorf("%q must have the form SKU=QUANTITY, such as size-43=1", text)
			}
			change.Lines = append(change.Lines, wire.NewLine{SKU: text[:cut], Quantity: &quantity})
		}
		return change, nil
	})
}

//nolint:lll // A struct tag cannot be split across lines.
type payCommand struct {
	ID        string `arg:"" help:"The ID of the order"`
	Reference string `arg:"" help:"Your own ID for the payment. It makes the command safe to repeat"`
	Amount    string `required:"" help:"The amount that you have received, such as 40.00"`
	Discount  string `default:"0" help:"The amount that you have decided not to charge"`
	Remote    remote `embed:""`
}

func (c *payCommand) Run(ctx context.Context) error {
	return postToOrder(ctx, c.Remote, c.ID, "payments", func(o wire.Order) (wire.NewPayment, error) {
		amount, amountErr := parseAmount("--amount", c.Amount, o.Currency)
		discount, discountErr := parseAmount("--discount", c.Discount, o.Currency)
		payment := wire.NewPayment{Reference: c.Reference, Amount: &amount, Discount: discount}
		return payment, cmp.Or(amountErr, discountErr)
	})
}

//nolint:lll // A struct tag cannot be split across lines.
type refundCommand struct {
	ID              string  `arg:"" help:"The ID of the order"`
	Reference       string  `arg:"" help:"The reference of the payment that you have refunded"`
	Amount          *string `help:"The amount that you have refunded, such as 40.00. Leave this flag out if the payment has the status refund_due, and you have refunded all that was due"`
	RefundReference *string `help:"Your own ID for this refund. It is required with --amount, and makes the command safe to repeat"`
	Remote          remote  `embed:""`
}

func (c *refundCommand) Run(ctx context.Context) error {
	if (c.Amount == nil) != (c.RefundReference == nil) {
		return badInput{errors.New("give both --amount and --refund-reference, or neither")}
	}
	return postToOrder(ctx, c.Remote, c.ID, "refunds", func(o wire.Order) (wire.Refund, error) {
		refund := wire.Refund{Reference: c.Reference, RefundReference: c.RefundReference}
		if c.Amount == nil {
			return refund, nil
		}
		amount, err := parseAmount("--amount", *c.Amount, o.Currency)
		refund.Amount = &amount
		return refund, err
	})
}
