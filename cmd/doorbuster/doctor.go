package main

import (
	"context"
	"errors"
	"log/slog"

	"doorbuster/api/doctor"
	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
)

type doctorCommand struct {
	app.Stores
	app.Provider
	app.ShopAddress
	app.ShopProviders
	Remote remote `embed:""`
}

func (*doctorCommand) Help() string {
	return "If you set --mysql-dsn and --redis-url, this command connects directly to MySQL and Redis, " +
		"and to the JWKS URL, the shop's mail server and Stripe if you set them. " +
		"These direct checks work even if Doorbuster cannot start. " +
		"If you set neither --mysql-dsn nor --redis-url, the command asks a running Doorbuster service " +
		"to run the checks, through the service's admin API. " +
		"The checks then use the settings of the running service."
}

func (c *doctorCommand) Run(ctx context.Context) error {
	checkup, err := c.runChecks(ctx)
	err = show(c.Remote, checkup, err, func(checkup wire.Checkup) {
		var rows [][]string
		for _, f := range checkup.Findings {
			rows = append(rows, []string{string(f.Level), f.Check, f.Detail})
			if f.Advice != "" {
				rows = append(rows, []string{"", "", "→ " + f.Advice})
			}
		}
		printTable(rows...)
	})
	if err == nil && !checkup.OK {
		return errors.New("the deployment is not ready for a sale; fix the checks that have failed")
	}
	return err
}

func (c *doctorCommand) runChecks(ctx context.Context) (wire.Checkup, error) {
	if c.MySQLDSN == "" && c.RedisURL == "" {
		return client.Get[wire.Checkup](ctx, c.Remote.client(), client.Path("doctor"))
	}
	connection, err := app.Dial(c.Stores, nil, logging{LogLevel: slog.LevelError}.logger())
	if err != nil {
		return wire.Checkup{}, badInput{err}
	}
	defer connection.Close()
	target := doctor.Target{Servers: connection.Servers, JWKSURL: c.JWKSURL, Open: connection.Open}
	target.CheckShop = connection.ShopCheck(c.ShopAddress, c.ShopProviders)
	return doctor.Run(ctx, target), nil
}
