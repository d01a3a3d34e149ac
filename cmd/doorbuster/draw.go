package main

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

type drawCommands struct {
	Verify verifyCommand `cmd:"" help:"Work a draw out again from what is published; this needs no key"`
}

type verifyCommand struct {
	URL        string `arg:"" help:"The draw's address at the door, such as https://door.example/v1/sales/kicks/draw"`
	Lot        string `help:"Also show the place of this lot, which is in your order"`
	Commitment string `help:"The commitment that you noted before the draw"`
	JSON       bool   `help:"Print JSON, for scripts"`
}

// verifyReport is the report of the verify command.
type verifyReport struct {
	wire.Draw
	Seed    string `json:"seed"`
	Lot     string `json:"lot,omitzero"`
	Chances int    `json:"chances,omitzero"`
	Place   int    `json:"place,omitzero"`
}

func (c *verifyCommand) Run(ctx context.Context) error {
	if !strings.Contains(c.URL, "://") {
		return badInput{errors.New("give the draw's whole URL, such as https://door.example/v1/sales/kicks/draw")}
	}
	lot, err := sale.ParseLot(c.Lot)
	if c.Lot != "" && err != nil {
		return badInput{fmt.Errorf("--lot: %w", err)}
	}
	drawn, err := client.VerifyDraw(ctx, c.URL)
	if err != nil {
		return err
	}
	if c.Commitment != "" && !strings.EqualFold(c.Commitment, drawn.Commitment) {
		return fmt.Errorf("the draw is not sound: its commitment is now %s", drawn.Commitment)
	}
	report := verifyReport{Draw: drawn.Draw, Seed: hex.EncodeToString(drawn.Seed[:])}
	if c.Lot != "" {
		i, listed := drawn.List.Index(lot)
		if !listed {
			return errors.New("the secret and the list are sound, but this lot is not on the list")
		}
		report.Lot = hex.EncodeToString(lot[:])
		report.Chances = int(drawn.List[i].Chances)
		report.Place = int(drawn.Places[i])
	}
	return show(remote{JSON: c.JSON}, report, nil, printVerified)
}

func printVerified(v verifyReport) {
	rows := [][]string{
		{"Commitment", v.Commitment, "is the secret's SHA-256"},
		{"List", v.ListHash, fmt.Sprintf("is the SHA-256 of its %d lots", *v.Lots)},
		{"Seed", v.Seed, "follows from both"},
	}
	printTable(rows...)
	fmt.Println("The draw is sound.")
	if v.Lot != "" {
		fmt.Printf("Lot %s has place %d of %d. Its chances: %d.\n", v.Lot, v.Place, *v.Lots, v.Chances)
	}
}
