package gate

import "context"

// Inspect checks a gate for internal inconsistencies, and returns a sentence for each problem. For each given buyer, it
// compares the buyer's counters with the buyer's orders. If buyers is empty, Inspect instead compares the reservations
// with the counters of reserved units in each item and pool.
func (g *Gate) Inspect(ctx context.Context, slug string, buyers []string) ([]string, error) {
	return g.run(ctx, "inspect.lua", slug, textArguments(buyers)).StringSlice()
}

// IdentityCounts contains some of a gate's counts by identity, all from one instant.
type IdentityCounts struct {
	Seq        int64 // the last applied journal entry
	Queued     int64 // the number of orders that are not recorded yet
	Identities int64 // the number of identities that the gate counts
	Units      []int64
}

// IdentityCounts reads the units of up to [MaxBatch] identities.
func (g *Gate) IdentityCounts(ctx context.Context, slug string, identities []string) (IdentityCounts, error) {
	reply, err := g.run(ctx, "identities.lua", slug, textArguments(identities)).Int64Slice()
	if err != nil {
		return IdentityCounts{}, err
	}
	return IdentityCounts{Seq: reply[0], Queued: reply[1], Identities: reply[2], Units: reply[3:]}, nil
}

func textArguments(texts []string) arguments {
	args := make(arguments, len(texts))
	for i, text := range texts {
		args[i] = text
	}
	return args
}
