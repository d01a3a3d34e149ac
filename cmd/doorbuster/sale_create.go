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

//nolint:lll // A struct tag cannot be split across lines.
type createCommand struct {
	File  string `arg:"" help:"The YAML or JSON file that describes the sale"`
	Items string `placeholder:"FILE" help:"A CSV file or an .xlsx workbook with the sale's items. The file can have the columns 'sku', 'price' and 'stock'. It can also be a product export from Shopify, WooCommerce or Magento"`

	Column []string `placeholder:"FIELD=HEADING" sep:"none" help:"Choose the column of the item file from which a field is read, as in --column price='Flash price'. Use this flag once for each field"`

	SkipIncomplete bool   `help:"Skip the rows of the item file in which the SKU, the price or the stock is missing, or in which the price or the stock is not a number"`
	DryRun         bool   `help:"Check the files and show the items that were read, but do not create the sale. This works without a server"`
	Remote         remote `embed:""`
}

func (c *createCommand) Run(ctx context.Context) error {
	if c.Items == "" && (len(c.Column) > 0 || c.SkipIncomplete) {
		return badInput{errors.New("--column and --skip-incomplete need --items")}
	}
	columns, err := salefile.ParseColumnFlags(c.Column)
	if err != nil {
		return badInput{err}
	}
	read := salefile.Read(c.File, salefile.Items{File: c.Items, Columns: columns, SkipIncomplete: c.SkipIncomplete})
	for _, note := range read.Notes {
		fmt.Fprintln(os.Stderr, printable(note))
	}
	if len(read.Faults) > 0 {
		err := show(c.Remote, faultList{Faults: read.Faults}, nil, printFaults)
		refusal := badInput{fmt.Errorf("nothing was created; number of errors in the files: %d", len(read.Faults))}
		return errors.Join(err, refusal)
	}
	if c.DryRun {
		return show(c.Remote, read.Sale, nil, printDefinition)
	}
	created, err := c.Remote.client().CreateSale(ctx, read.Sale)
	if unknownOutcome(err) {
		err = fmt.Errorf("%w; the sale may have been created, and it is safe to run this command again", err)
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
	fmt.Printf("The sale %s is %s, with %d items. The sale period is %s.\n",
		s.Slug, s.State, len(s.Items), period(s.StartsAt, s.EndsAt))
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
	fmt.Printf("\n%s would have %d items and %s, and would run %s.\n",
		s.Slug, len(s.Items), describeStock(s), period(s.StartsAt, s.EndsAt))
}

// describeStock returns the sale's total stock, such as "12 units". A sale with pools (stocks that several items share)
// has no fixed total, because the total depends on which items the buyers choose. For such a sale, describeStock
// returns the number of pools, such as "2 pools".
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
