package main

import (
	"testing"

	"doorbuster/test/rig"
)

func TestAnAmbiguousItemFileIsAcceptedWithTheColumnFlag(t *testing.T) {
	term := newTerminal(t)
	term.write("sale.json", rig.JSON(rig.NewSale(5)))
	term.write("items.csv", "sku;price;Deal,today;stock\nsock;9,00;4,99;7\nlace;1,00;;2\n")
	const create = "sale create sale.json --items items.csv"

	term.run(create, exitUsage, `--column price="Deal,today"`, "nothing was created")
	term.run(create+" --column prize=Deal", exitUsage, `"prize" is not one of`)
	term.run("sale create sale.json --column price=Deal", exitUsage, "need --items")
	term.run(create+" --column price=Deal,today", exitUsage, "line 3: price is missing", "--skip-incomplete")
	term.run(create+" --column price=Deal,today --skip-incomplete", 0, "line 3: skipped", "with 2 items")
	term.run("sale show kicks", 0, "sock", "4.99 EUR")
}
