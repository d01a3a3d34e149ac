package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/wire"
)

type auditCommand struct {
	Sales  []string `arg:"" optional:"" help:"The sales' slugs; all sales unless given"`
	Repair bool     `help:"Rebuild the gate of each sale that is named or has a problem. That sale answers 503 for a few seconds"`
	Remote remote   `embed:""`
}

type audited struct {
	Sale string `json:"sale"`
	wire.Audit
	Repaired []string `json:"repaired,omitempty"`
}

func (c *auditCommand) Run(ctx context.Context) error {
	admin, slugs := c.Remote.client(), c.Sales
	if len(slugs) == 0 {
		list, err := admin.Sales(ctx)
		if err != nil {
			return err
		}
		slugs = wire.Each(list.Sales, func(s wire.Sale) string { return s.Slug })
	}
	results := make([]audited, len(slugs))
	var failure error
	for i, slug := range slugs {
		done := spin(fmt.Sprintf("auditing %s (%d of %d)", slug, i+1, len(slugs)))
		result, err := c.audit(ctx, admin, slug)
		if done(); err != nil {
			return err
		}
		if results[i] = result; !result.OK {
			failure = errors.New("the audit found problems")
		}
	}
	return errors.Join(show(c.Remote, results, nil, printAudits), failure)
}

func (c *auditCommand) audit(ctx context.Context, admin client.Client, slug string) (result audited, err error) {
	result.Sale = slug
	result.Audit, err = admin.Audit(ctx, slug)
	if err != nil || !c.Repair || result.OK && len(c.Sales) == 0 {
		return result, err
	}
	result.Repaired = result.Problems
	result.Audit, err = client.Call[wire.Audit](ctx, admin, client.Request{Method: http.MethodPost, Path: client.Path("sales", slug, "repair")})
	return result, err
}

func printAudits(results []audited) {
	if len(results) == 0 {
		fmt.Println("There are no sales.")
	}
	for _, r := range results {
		for _, problem := range r.Repaired {
			fmt.Printf("%s: before the rebuild: %s\n", r.Sale, plain(problem))
		}
		for _, problem := range r.Problems {
			fmt.Printf("%s: %s\n", r.Sale, plain(problem))
		}
		if r.OK {
			fmt.Printf("%s: ok\n", r.Sale)
		}
	}
}
