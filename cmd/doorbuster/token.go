package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

//nolint:lll // A struct tag cannot be split across lines.
type tokenCommand struct {
	Buyer    string            `arg:"" help:"The ID of the buyer for whom the token is issued"`
	Lifetime time.Duration     `default:"1h" help:"How long the token is valid, such as 30m or 2h"`
	Member   string            `placeholder:"SCOPE" help:"An extra scope to add to the token. To give the buyer early access to a sale, use the value of that sale's setting 'early_scope'"`
	Chances  int64             `default:"1" help:"The buyer's weight in a draw, from 1 to 100. Having 3 chances is like having 3 raffle tickets"`
	Identity map[string]string `placeholder:"NAME=VALUE" mapsep:"none" help:"An identity of the buyer, such as phone=+4930123456, for a sale with limits by identity. Use this flag once for each identity"`
	app.Tokens
}

func (c *tokenCommand) Run() error {
	if c.JWTSecret == "" {
		return badInput{errors.New("DOORBUSTER_JWT_SECRET is required, and must be the same secret that the door uses")}
	}
	if err := sale.CheckName("the buyer", c.Buyer); err != nil {
		return badInput{err}
	}
	if err := sale.CheckRange("--chances", c.Chances, 1, sale.MaxChances); err != nil {
		return badInput{err}
	}
	if _, err := new(sale.IdentityKey).Identify(wire.TextsOf(c.Identity)); err != nil {
		return badInput{err}
	}
	signer := newSigner(c.Tokens, c.Lifetime)
	signer.Identities = c.Identity
	signer.Scope = strings.TrimSpace(signer.Scope + " " + c.Member)
	signer.Chances = c.Chances
	fmt.Println(signer.Token(c.Buyer))
	return nil
}

func newSigner(t app.Tokens, lifetime time.Duration) client.Signer {
	signer := t.Signer()
	signer.Lifetime = lifetime
	return signer
}
