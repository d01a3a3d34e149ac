package gate

import "context"

// Inspect returns what is inconsistent within a gate: in these buyers' usage or,
// given none, between the pending orders and the items.
func (g *Gate) Inspect(ctx context.Context, slug string, buyers []string) ([]string, error) {
	args := make(arguments, len(buyers))
	for i, buyer := range buyers {
		args[i] = buyer
	}
	return g.run(ctx, "inspect.lua", slug, args).StringSlice()
}
