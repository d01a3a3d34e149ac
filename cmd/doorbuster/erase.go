package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
)

//nolint:lll // A struct tag cannot be split across lines.
type buyerCommands struct {
	Block   blockEverywhereCommand   `cmd:"" help:"Block buyers in all present and future sales"`
	Unblock unblockEverywhereCommand `cmd:"" help:"Remove a block in all sales"`
	Blocked listBlockedCommand       `cmd:"" help:"List the buyers who are blocked in all sales"`
	Erase   eraseBuyerCommand        `cmd:"" help:"Permanently remove a buyer's ID, metadata and notes from all closed sales"`
}

// EraseFlags contains the flags that both erase commands have.
type EraseFlags struct {
	DryRun bool `help:"Show how many orders would be erased, but do not erase them"`
	Yes    bool `help:"Erase without asking for a confirmation"`
}

//nolint:lll // A struct tag cannot be split across lines.
type eraseBuyerCommand struct {
	Buyer      string `arg:"" help:"The ID of the buyer to erase"`
	ClosedOnly bool   `help:"Erase the buyer in the closed sales, even if the buyer also has an order in a sale that is not closed"`
	EraseFlags
	Remote remote `embed:""`
}

func (c *eraseBuyerCommand) Run(ctx context.Context) error {
	if c.Buyer == "" {
		return badInput{errors.New("the buyer's ID is empty")}
	}
	send := func(dryRun bool) (wire.Erased, error) {
		path := client.Path("buyers", c.Buyer) + fmt.Sprintf("?closed_only=%t&dry_run=%t", c.ClosedOnly, dryRun)
		return client.Call[wire.Erased](ctx, c.Remote.client(), client.Request{Method: http.MethodDelete, Path: path})
	}
	return c.erase(c.Remote, send, func(preview wire.Erased) bool { return preview.ConfirmedWithMetadata > 0 })
}

type eraseSaleCommand struct {
	OneSale
	KeepConfirmed bool `help:"Skip each buyer who has a confirmed order or a refund due"`
	EraseFlags
}

func (c *eraseSaleCommand) Run(ctx context.Context) error {
	send := func(dryRun bool) (wire.Erased, error) {
		path := client.Path("sales", c.Sale, "erasure") + fmt.Sprintf("?dry_run=%t", dryRun)
		request := client.Request{Method: http.MethodPost, Path: path}
		defer startSpinner("working")()
		body := wire.SaleErasure{KeepConfirmed: c.KeepConfirmed}
		return client.Send[wire.Erased](ctx, c.Remote.client(), request, body)
	}
	return c.erase(c.Remote, send, func(preview wire.Erased) bool { return preview.Orders > 0 })
}

// The erase method first sends a dry run. If mustAsk returns true for the result of the dry run, the method shows that
// result and asks the user to confirm. The method then sends the real request.
func (f EraseFlags) erase(r remote, send func(dryRun bool) (wire.Erased, error), mustAsk func(wire.Erased) bool) error {
	printResult := func(e wire.Erased) { fmt.Print(describeErased(e)) }
	if f.DryRun || !f.Yes {
		preview, err := send(true)
		if err != nil || f.DryRun {
			return show(r, preview, err, printResult)
		}
		if mustAsk(preview) && !confirmed(describeErased(preview)+"You cannot undo this. Type yes to erase: ") {
			return errors.New("nothing was erased; to erase, type yes or add the flag --yes")
		}
	}
	erased, err := send(false)
	if unknownOutcome(err) {
		err = fmt.Errorf("%w; the data may be only partly erased, so run this command again", err)
	}
	return show(r, erased, err, printResult)
}

func describeErased(e wire.Erased) string {
	were, lost := "were", "lost"
	if e.DryRun {
		were, lost = "would be", "would lose"
	}
	text := fmt.Sprintf("Orders that %s anonymised: %d.\n", were, e.Orders)
	if e.ConfirmedWithMetadata > 0 {
		text += fmt.Sprintf("Confirmed orders that %s their metadata, such as a delivery address: %d.\n",
			lost, e.ConfirmedWithMetadata)
	}
	if e.KeptOrders > 0 {
		text += fmt.Sprintf("Orders that %s kept: %d.\n", were, e.KeptOrders)
	}
	if len(e.LiveSales) > 0 {
		text += "The buyer's data stays in these sales, which are not closed: " +
			strings.Join(e.LiveSales, ", ") + ".\n"
	}
	return text
}
