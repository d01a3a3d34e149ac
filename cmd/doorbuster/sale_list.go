package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strconv"

	"doorbuster/internal/money"
	"doorbuster/internal/wire"
)

//nolint:lll // A struct tag cannot be split across lines.
type listCommand struct {
	State    string `placeholder:"STATES" help:"List only the sales in these states, separated by commas: scheduled, open, paused, ended or closed"`
	Search   string `placeholder:"TEXT" help:"List only the sales whose slug or title contains this text"`
	Metadata string `placeholder:"KEY:VALUE" help:"List only the sales with this entry in their metadata"`
	Limit    *int   `help:"The most sales to list, from 1 to 1000. By default, all matching sales are listed"`
	After    string `placeholder:"CURSOR" help:"Continue a list that --limit has cut short. The earlier command prints the value for this flag"`
	Remote   remote `embed:""`
}

func (c *listCommand) Run(ctx context.Context) error {
	query := url.Values{"state": {c.State}, "q": {c.Search}, "metadata": {c.Metadata}, "after": {c.After}}
	if c.Limit != nil {
		query.Set("limit", strconv.Itoa(*c.Limit))
	}
	list, err := c.Remote.client().Sales(ctx, query)
	return show(c.Remote, list, err, printSales)
}

func printSales(list wire.Sales) {
	rows := [][]string{{"SALE", "STATE", "STARTS", "ENDS", "UNPAID", "CONFIRMED", "TAKINGS", "TITLE"}}
	for _, s := range list.Sales {
		rows = append(rows, []string{
			s.Slug,
			string(s.State),
			localTime(s.StartsAt),
			localTime(s.EndsAt),
			fmt.Sprint(s.Totals.Unpaid),
			fmt.Sprint(s.Totals.Confirmed),
			money.FormatSum(s.Totals.TakingsMinor, s.Currency),
			s.Title,
		})
	}
	printTable(rows...)
	if list.Next != "" {
		fmt.Fprintf(os.Stderr, "There are more sales. To list them, add --after=%s\n", list.Next)
	}
}
