package main

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

//nolint:lll // A struct tag cannot be split across lines.
type drawCommands struct {
	Verify verifyCommand `cmd:"" help:"Verify a draw by recomputing its result from the published data. Anyone can do this, without a key"`
}

//nolint:lll // A struct tag cannot be split across lines.
type verifyCommand struct {
	URL        string `arg:"" help:"The public URL of the draw, such as https://door.example/v1/sales/kicks/draw"`
	Lot        string `help:"Also show which place this lot got in the draw. A lot is a buyer's anonymous number in the draw. You can find the number in the field 'lot' of the buyer's order"`
	Commitment string `help:"The commitment (the hash of the draw's secret) that you saved before the draw. The command fails if the published commitment is different"`
	JSON       bool   `help:"Print the result as JSON, for use in scripts"`
}

// verifyReport is the output of the command "draw verify".
type verifyReport struct {
	wire.Draw
	Seed    string `json:"seed"`
	Lot     string `json:"lot,omitzero"`
	Chances int    `json:"chances,omitzero"`
	Place   int    `json:"place,omitzero"`
}

func (c *verifyCommand) Run(ctx context.Context) error {
	if !strings.Contains(c.URL, "://") {
		return badInput{errors.New("give the draw's full URL, such as https://door.example/v1/sales/kicks/draw")}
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
		return fmt.Errorf("the draw failed verification: the hash of the draw's secret is %s, "+
			"which differs from --commitment", drawn.Commitment)
	}
	report := verifyReport{Draw: drawn.Draw, Seed: hex.EncodeToString(drawn.Seed[:])}
	if c.Lot != "" {
		i, listed := drawn.List.Index(lot)
		if !listed {
			return errors.New("the draw's secret and list are valid, but this lot is not on the list")
		}
		report.Lot = hex.EncodeToString(lot[:])
		report.Chances = int(drawn.List[i].Chances)
		report.Place = int(drawn.Places[i])
	}
	return show(remote{JSON: c.JSON}, report, nil, printVerified)
}

func printVerified(v verifyReport) {
	rows := [][]string{
		{"Commitment", v.Commitment, "matches the SHA-256 of the draw's secret"},
		{"List", v.ListHash, fmt.Sprintf("matches the SHA-256 of the list of %d lots", *v.Lots)},
		{"Seed", v.Seed, "was computed from the draw's secret and the list of lots"},
	}
	printTable(rows...)
	fmt.Println("The draw passed verification.")
	if v.Lot != "" {
		fmt.Printf("Lot %s has place %d of %d. Its weight in the draw (chances) was %d.\n",
			v.Lot, v.Place, *v.Lots, v.Chances)
	}
}
