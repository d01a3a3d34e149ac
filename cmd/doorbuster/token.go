package main

import (
	"errors"
	"fmt"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/client"
	"doorbuster/sale"
)

type tokenCommand struct {
	Buyer    string        `arg:"" help:"The buyer's id"`
	Lifetime time.Duration `default:"1h" help:"How long the token is valid"`
	app.Tokens
}

func (c *tokenCommand) Run() error {
	if c.JWTSecret == "" {
		return badInput{errors.New("DOORBUSTER_JWT_SECRET is required, and must be the door's")}
	}
	if err := sale.CheckName("the buyer", c.Buyer); err != nil {
		return badInput{err}
	}
	fmt.Println(newSigner(c.Tokens, c.Lifetime).Token(c.Buyer))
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
