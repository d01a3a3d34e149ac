package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"doorbuster/cmd/doorbuster/client"
)

type deleteCommand struct {
	OneSale
	Confirm string `placeholder:"SLUG" help:"The slug again, for a closed sale: its orders and payments go with it"`
}

func (c *deleteCommand) Run(ctx context.Context) error {
	path := client.Path("sales", c.Sale) + "?confirm=" + url.QueryEscape(c.Confirm)
	nothing, err := client.Call[struct{}](ctx, c.Remote.client(), client.Request{Method: http.MethodDelete, Path: path})
	return show(c.Remote, nothing, err, func(struct{}) { fmt.Printf("%s is deleted.\n", c.Sale) })
}
