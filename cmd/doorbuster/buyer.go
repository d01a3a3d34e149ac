package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/wire"
)

type buyerCommands struct {
	Erase eraseCommand `cmd:"" help:"Permanently remove a buyer's ID and metadata from all closed sales"`
}

type eraseCommand struct {
	Buyer  string `arg:"" help:"The ID of the buyer to erase"`
	Remote remote `embed:""`
}

func (c *eraseCommand) Run(ctx context.Context) error {
	if c.Buyer == "" {
		return badInput{errors.New("the buyer's ID is empty")}
	}
	request := client.Request{Method: http.MethodDelete, Path: client.Path("buyers", c.Buyer)}
	erased, err := client.Call[wire.Erased](ctx, c.Remote.client(), request)
	if unknownOutcome(err) {
		err = fmt.Errorf("%w; the buyer may be only partly erased, so run this command again", err)
	}
	return show(c.Remote, erased, err, func(e wire.Erased) {
		fmt.Printf("The buyer was erased. Orders that were anonymised: %d.\n", e.Orders)
	})
}
