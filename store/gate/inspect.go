package gate

import "context"

// Inspect checks a gate for internal inconsistencies, and returns a sentence for each problem. For each given buyer, it
// compares the buyer's counters with the buyer's orders. If buyers is empty, Inspect instead compares the reservations
// with the counters of reserved units in each item and pool.
func (g *Gate) Inspect(ctx context.Context, slug string, buyers []string) ([]string, error) {
	args := make(arguments, len(buyers))
	for i, buyer := range buyers {
		args[i] = buyer
	}
	return g.run(ctx, "inspect.lua", slug, args).StringSlice()
}
