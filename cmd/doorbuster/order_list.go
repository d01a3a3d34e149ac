package main

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
)

//nolint:lll // A struct tag cannot be split across lines.
type listOrdersCommand struct {
	OneSale
	Status string `help:"List only the orders with this status: waiting, unpaid, confirmed, expired, cancelled or failed"`
	SKU    string `help:"List only the orders that contain the item with this SKU"`
	Limit  int    `default:"100" help:"The maximum number of orders to list, up to 1000. To get all orders of a large sale, use 'sale export'"`
	After  string `placeholder:"CURSOR" help:"Continue a list. The command prints the value for this flag when there are more orders"`
}

func (c *listOrdersCommand) Run(ctx context.Context) error {
	list := wire.Orders{Orders: []wire.Order{}, Next: c.After}
	for {
		query := url.Values{"status": {c.Status}, "sku": {c.SKU}, "after": {list.Next}}
		query.Set("limit", strconv.Itoa(c.Limit-len(list.Orders)))
		path := client.Path("sales", c.Sale, "orders") + "?" + query.Encode()
		page, err := client.Get[wire.Orders](ctx, c.Remote.client(), path)
		list.Orders = append(list.Orders, page.Orders...)
		list.Next = page.Next
		if err != nil || list.Next == "" || len(list.Orders) == c.Limit {
			return show(c.Remote, list, err, printOrderPage)
		}
	}
}

func printOrderPage(page wire.Orders) {
	printOrders(page)
	switch {
	case page.Next != "":
		fmt.Println("To see more orders, add --after", page.Next)
	case len(page.Orders) == 0:
		fmt.Println("No order matches.")
	}
}
