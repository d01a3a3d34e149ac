package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/client"
	"doorbuster/sale"
)

type tokenCommand struct {
	Buyer    string        `arg:"" help:"The buyer's id"`
	Lifetime time.Duration `default:"1h" help:"How long the token is valid"`
	Member   string        `placeholder:"SCOPE" help:"Give it this scope too, such as a sale's early_scope"`
	Chances  int64         `default:"1" help:"The buyer's chances in a draw"`
	app.Tokens
}

func (c *tokenCommand) Run() error {
	if c.JWTSecret == "" {
		return badInput{errors.New("DOORBUSTER_JWT_SECRET is required, and must be the door's")}
	}
	if err := sale.CheckName("the buyer", c.Buyer); err != nil {
		return badInput{err}
	}
	if err := sale.CheckRange("--chances", c.Chances, 1, sale.MaxChances); err != nil {
		return badInput{err}
	}
	signer := newSigner(c.Tokens, c.Lifetime)
	signer.Scope = strings.TrimSpace(signer.Scope + " " + c.Member)
	signer.Chances = c.Chances
	fmt.Println(signer.Token(c.Buyer))
	return nil
}

func newSigner(t app.Tokens, lifetime time.Duration) client.Signer {
	return client.Signer{
		Secret:   t.JWTSecret,
		Issuer:   t.JWTIssuer,
		Audience: t.JWTAudience,
		ClientID: t.JWTClientID,
		Scope:    t.JWTScope,
		Lifetime: lifetime,
	}
}
