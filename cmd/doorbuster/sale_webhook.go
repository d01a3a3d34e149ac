package main

import (
	"context"
	"fmt"
	"net/http"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
)

//nolint:lll // A struct tag cannot be split across lines.
type skipEventCommand struct {
	OneSale
	Event string `placeholder:"ID" help:"Skip the refused event only if it has this ID. With this flag, it is safe to run the command again"`
}

func (c *skipEventCommand) Run(ctx context.Context) error {
	request := client.Request{Method: http.MethodPost, Path: client.Path("sales", c.Sale, "webhook", "skip")}
	skipped, err := client.Send[wire.Skipped](ctx, c.Remote.client(), request, wire.Skip{EventID: c.Event})
	return show(c.Remote, skipped, err, func(s wire.Skipped) {
		fmt.Printf("The webhook has skipped the event %s (%s). The event feeds still contain it.\n", s.EventID, s.Type)
	})
}
