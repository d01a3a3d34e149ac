package gate

import "context"

// ScriptNames returns the names of all scripts, by their hashes.
func (g *Gate) ScriptNames() map[string]string {
	names := map[string]string{}
	for name, script := range g.scripts {
		names[script.Hash()] = name
	}
	return names
}

// RunWithoutArguments runs a script without its arguments, as a bug in the Go code would.
func (g *Gate) RunWithoutArguments(ctx context.Context, script, slug string) error {
	return g.run(ctx, script, slug, nil).Err()
}
