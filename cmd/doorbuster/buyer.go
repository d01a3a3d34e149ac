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
	Erase eraseCommand `cmd:"" help:"Take a buyer's id and metadata out of every closed sale, for good"`
}

type eraseCommand struct {
	Buyer  string `arg:"" help:"The buyer's id"`
	Remote remote `embed:""`
}

func (c *eraseCommand) Run(ctx context.Context) error {
	if c.Buyer == "" {
		return badInput{errors.New("the buyer's id is empty")}
	}
	request := client.Request{Method: http.MethodDelete, Path: client.Path("buyers", c.Buyer)}
	erased, err := client.Call[wire.Erased](ctx, c.Remote.client(), request)
	if unknownOutcome(err) {
		err = fmt.Errorf("%w; run this again to finish it", err)
	}
	return show(c.Remote, erased, err, func(e wire.Erased) {
		fmt.Printf("Erased. Orders that had the id: %d.\n", e.Orders)
	})
}
