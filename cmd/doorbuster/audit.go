package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
)

//nolint:lll // A struct tag cannot be split across lines.
type auditCommand struct {
	Sales  []string `arg:"" optional:"" help:"The slugs of the sales to audit. If you give no slug, all sales are audited"`
	Repair bool     `help:"Repair sales. A repair rebuilds the sale's state in Redis (the gate), and fixes damaged rows in MySQL. If you name sales, they are repaired even if they pass the audit. Otherwise, only the sales that fail the audit are repaired. During a repair, requests for the sale get HTTP status 503 for a few seconds"`
	Remote remote   `embed:""`
}

type auditResult struct {
	Sale string `json:"sale"`
	wire.Audit
	Repaired []string `json:"repaired,omitempty"`
}

func (c *auditCommand) Run(ctx context.Context) error {
	admin := c.Remote.client()
	slugs, err := c.slugs(ctx, admin)
	if err != nil {
		return err
	}
	results := make([]auditResult, len(slugs))
	var failure error
	for i, slug := range slugs {
		done := startSpinner(fmt.Sprintf("auditing %s (%d of %d)", slug, i+1, len(slugs)))
		result, err := c.audit(ctx, admin, slug)
		done()
		if err != nil {
			return err
		}
		results[i] = result
		if !result.OK {
			failure = errors.New("the audit found problems")
		}
	}
	err = show(c.Remote, results, nil, printAudits)
	return errors.Join(err, failure)
}

// slugs returns the slugs from the command line. If none were given, it returns the slugs of all sales.
func (c *auditCommand) slugs(ctx context.Context, admin client.Client) ([]string, error) {
	if len(c.Sales) > 0 {
		return c.Sales, nil
	}
	list, err := admin.Sales(ctx, nil)
	if err != nil {
		return nil, err
	}
	return wire.Each(list.Sales, func(s wire.Sale) string { return s.Slug }), nil
}

func (c *auditCommand) audit(ctx context.Context, admin client.Client, slug string) (auditResult, error) {
	before, err := admin.Audit(ctx, slug)
	if err != nil {
		return auditResult{}, err
	}
	namedOrFaulty := len(c.Sales) > 0 || !before.OK
	if !c.Repair || !namedOrFaulty {
		return auditResult{Sale: slug, Audit: before}, nil
	}
	repair := client.Request{Method: http.MethodPost, Path: client.Path("sales", slug, "repair")}
	after, err := client.Call[wire.Audit](ctx, admin, repair)
	if err != nil {
		return auditResult{}, err
	}
	return auditResult{Sale: slug, Audit: after, Repaired: before.Problems}, nil
}

func printAudits(results []auditResult) {
	if len(results) == 0 {
		fmt.Println("There are no sales.")
	}
	for _, r := range results {
		for _, problem := range r.Repaired {
			fmt.Printf("%s: the audit found this problem before the repair: %s\n", r.Sale, printable(problem))
		}
		for _, problem := range r.Problems {
			fmt.Printf("%s: %s\n", r.Sale, printable(problem))
		}
		if r.OK {
			fmt.Printf("%s: ok\n", r.Sale)
		}
	}
}
