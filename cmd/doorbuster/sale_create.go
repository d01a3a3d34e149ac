package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"doorbuster/internal/money"
	"doorbuster/internal/salefile"
	"doorbuster/internal/wire"
)

type createCommand struct {
	File  string `arg:"" help:"The sale, in YAML or JSON"`
	Items string `placeholder:"FILE" help:"A CSV of sku, price and stock, or a Shopify, WooCommerce or Magento export"`

	Column []string `placeholder:"FIELD=HEADING" sep:"none" help:"Say which column has a field: price='Flash price'"`

	SkipIncomplete bool   `help:"Leave out the CSV's rows that have no SKU, price or stock"`
	DryRun         bool   `help:"Only check the files, and show what they come to; this needs no server"`
	Remote         remote `embed:""`
}

func (c *createCommand) Run(ctx context.Context) error {
	if c.Items == "" && (len(c.Column) > 0 || c.SkipIncomplete) {
		return badInput{errors.New("--column and --skip-incomplete need --items")}
	}
	columns, err := salefile.ParseChoices(c.Column)
	if err != nil {
		return badInput{err}
	}
	read := salefile.Read(c.File, salefile.Items{File: c.Items, Columns: columns, SkipIncomplete: c.SkipIncomplete})
	for _, note := range read.Notes {
		fmt.Fprintln(os.Stderr, printable(note))
	}
	if len(read.Faults) > 0 {
		err := show(c.Remote, faultList{Faults: read.Faults}, nil, printFaults)
		refusal := badInput{fmt.Errorf("nothing was created; faults to mend: %d", len(read.Faults))}
		return errors.Join(err, refusal)
	}
	if c.DryRun {
		return show(c.Remote, read.Sale, nil, printDefinition)
	}
	created, err := c.Remote.client().CreateSale(ctx, read.Sale)
	if unknownOutcome(err) {
		err = fmt.Errorf("%w; running this again is safe", err)
	}
	return show(c.Remote, created, err, printCreated)
}

type faultList struct {
	Faults []salefile.Fault `json:"faults"`
}

func printFaults(list faultList) {
	for _, fault := range list.Faults {
		fmt.Fprintln(os.Stderr, printable(fault.String()))
	}
}

func printCreated(s wire.Sale) {
	fmt.Printf("%s is %s, with %d items, %s.\n", s.Slug, s.State, len(s.Items), period(s.StartsAt, s.EndsAt))
}

func printDefinition(s wire.NewSale) {
	rows := [][]string{{"SKU", "PRICE", "STOCK", "LIMIT", "NAME"}}
	for _, item := range s.Items {
		rows = append(rows, []string{
			item.SKU,
			money.Format(item.Price, s.Currency),
			fmt.Sprint(item.Stock),
			fmt.Sprint(item.LimitPerBuyer),
			item.Name,
		})
	}
	printTable(rows...)
	printPoolDefinitions(s)
	fmt.Printf("\n%s would have %d items and %s, %s.\n", s.Slug, len(s.Items), describeStock(s), period(s.StartsAt, s.EndsAt))
}

// describeStock counts the units, unless pools make that depend on what is ordered.
func describeStock(s wire.NewSale) string {
	if len(s.Pools) > 0 {
		return fmt.Sprint(len(s.Pools), " pools")
	}
	var units int64
	for _, item := range s.Items {
		units += item.Stock
	}
	return fmt.Sprint(units, " units")
}

func printPoolDefinitions(s wire.NewSale) {
	if len(s.Pools) == 0 {
		return
	}
	rows := [][]string{{"POOL", "STOCK", "ITEMS"}}
	for _, pool := range s.Pools {
		members := skusInPool(pool.Name, s.Items, func(i wire.NewItem) (string, []string) { return i.SKU, i.Pools })
		rows = append(rows, []string{pool.Name, fmt.Sprint(pool.Stock), members})
	}
	fmt.Println()
	printTable(rows...)
}
