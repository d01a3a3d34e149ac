package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
)

type blockCommand struct {
	OneSale
	Buyers []string `arg:"" sep:"none" help:"The IDs of one or more buyers"`
}

func (c *blockCommand) Run(ctx context.Context) error { return c.send(ctx, http.MethodPut) }

type unblockCommand blockCommand

func (c *unblockCommand) Run(ctx context.Context) error {
	return (*blockCommand)(c).send(ctx, http.MethodDelete)
}

// send blocks (PUT) or unblocks (DELETE) each buyer, and then prints the sale's blocked buyers.
func (c *blockCommand) send(ctx context.Context, method string) error {
	admin, list := c.Remote.client(), client.Path("sales", c.Sale, "blocked")
	if err := sendForEachBuyer(ctx, admin, method, c.Buyers, "sales", c.Sale, "blocked"); err != nil {
		return err
	}
	blocked, err := client.Get[wire.Blocked](ctx, admin, list)
	return show(c.Remote, blocked, err, func(blocked wire.Blocked) {
		buyers := cmp.Or(strings.Join(wire.Each(blocked.Buyers, printable), ", "), "nobody")
		fmt.Printf("Blocked buyers in %s: %s.\n", c.Sale, buyers)
	})
}

// sendForEachBuyer sends one request for each buyer. The buyer's ID follows the given parts of the path.
func sendForEachBuyer(ctx context.Context, admin client.Client, method string, buyers []string, path ...string) error {
	if slices.Contains(buyers, "") {
		return badInput{errors.New("one of the buyer IDs is empty")}
	}
	for _, buyer := range buyers {
		request := client.Request{Method: method, Path: client.Path(append(path, buyer)...)}
		if _, err := client.Call[struct{}](ctx, admin, request); err != nil {
			return err
		}
	}
	return nil
}

type blockEverywhereCommand struct {
	Buyers []string `arg:"" sep:"none" help:"The IDs of one or more buyers"`
	Remote remote   `embed:""`
}

func (c *blockEverywhereCommand) Run(ctx context.Context) error {
	return c.send(ctx, http.MethodPut, "Now blocked in all sales: %s.\n")
}

type unblockEverywhereCommand blockEverywhereCommand

func (c *unblockEverywhereCommand) Run(ctx context.Context) error {
	return (*blockEverywhereCommand)(c).send(ctx, http.MethodDelete, "No longer blocked in all sales: %s.\n")
}

func (c *blockEverywhereCommand) send(ctx context.Context, method, message string) error {
	err := sendForEachBuyer(ctx, c.Remote.client(), method, c.Buyers, "blocked")
	return show(c.Remote, wire.Blocked{Buyers: c.Buyers}, err, func(changed wire.Blocked) {
		fmt.Printf(message, strings.Join(wire.Each(changed.Buyers, printable), ", "))
	})
}

type listBlockedCommand struct {
	Remote remote `embed:""`
}

func (c *listBlockedCommand) Run(ctx context.Context) error {
	var all wire.Blocked
	for after := ""; ; {
		page, err := client.Get[wire.Blocked](ctx, c.Remote.client(), client.Path("blocked")+"?limit=1000&after="+after)
		all.Buyers = append(all.Buyers, page.Buyers...)
		if after = page.Next; err != nil || after == "" {
			return show(c.Remote, all, err, func(all wire.Blocked) {
				for _, buyer := range all.Buyers {
					fmt.Println(printable(buyer))
				}
			})
		}
	}
}
