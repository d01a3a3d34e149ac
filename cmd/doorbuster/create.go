package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"doorbuster/cmd/doorbuster/salefile"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
)

type createCommand struct {
	File   string `arg:"" help:"The sale, in YAML or JSON"`
	Items  string `placeholder:"FILE" help:"A CSV of items, with the columns sku, price and stock, and perhaps name and limit_per_buyer"`
	DryRun bool   `help:"Only check the files, and show what they come to; this needs no server"`
	Remote remote `embed:""`
}

func (c *createCommand) Run(ctx context.Context) error {
	read := salefile.Read(c.File, c.Items)
	for _, note := range read.Notes {
		fmt.Fprintln(os.Stderr, plain(note))
	}
	if len(read.Faults) > 0 {
		err := show(c.Remote, map[string][]salefile.Fault{"faults": read.Faults}, nil, func(map[string][]salefile.Fault) {
			for _, fault := range read.Faults {
				fmt.Fprintln(os.Stderr, plain(fault.String()))
			}
		})
		return errors.Join(err, badInput{fmt.Errorf("nothing was created; faults to mend: %d", len(read.Faults))})
	}
	if c.DryRun {
		return show(c.Remote, read.Sale, nil, printDefinition)
	}
	created, err := c.Remote.client().CreateSale(ctx, read.Sale)
	if unknownOutcome(err) {
		err = fmt.Errorf("%w; running this again is safe", err)
	}
	return show(c.Remote, created, err, func(s wire.Sale) {
		fmt.Printf("%s is %s, with %d items, from %s to %s.\n", s.Slug, s.State, len(s.Items), local(s.StartsAt), local(s.EndsAt))
	})
}

func printDefinition(s wire.NewSale) {
	var units int64
	rows := [][]string{{"SKU", "PRICE", "STOCK", "LIMIT", "NAME"}}
	for _, i := range s.Items {
		units += i.Stock
		rows = append(rows, []string{i.SKU, money.Format(i.Price, s.Currency), fmt.Sprint(i.Stock), fmt.Sprint(i.LimitPerBuyer), i.Name})
	}
	table(rows...)
	fmt.Printf("\n%s would have %d items and %d units, from %s to %s.\n", s.Slug, len(s.Items), units, local(s.StartsAt), local(s.EndsAt))
}
