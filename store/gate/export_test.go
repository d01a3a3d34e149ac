package gate

import "context"

// ScriptNames maps the SHA-1 hash of each script to the script's file name.
func (g *Gate) ScriptNames() map[string]string {
	names := map[string]string{}
	for name, script := range g.scripts {
		names[script.Hash()] = name
	}
	return names
}

// RunWithoutArguments runs a script without its arguments, to simulate a bug in the Go code.
func (g *Gate) RunWithoutArguments(ctx context.Context, script, slug string) error {
	return g.run(ctx, script, slug, nil).Err()
}
