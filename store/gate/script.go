package gate

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

//go:embed lua
var sources embed.FS

// loadScripts returns each script by its file's name, with the files of lua/shared before it.
func loadScripts() (map[string]*redis.Script, error) {
	start := fmt.Sprintf("local FORMAT = %d\n", codec.Version)
	for _, name := range []string{"common", "stocks", "usage", "line"} {
		source, err := sources.ReadFile("lua/shared/" + name + ".lua")
		if err != nil {
			return nil, err
		}
		start += string(source)
	}
	files, err := fs.Glob(sources, "lua/*.lua")
	if err != nil {
		return nil, err
	}
	scripts := map[string]*redis.Script{}
	for _, file := range files {
		source, err := sources.ReadFile(file)
		if err != nil {
			return nil, err
		}
		scripts[path.Base(file)] = redis.NewScript(start + string(source))
	}
	return scripts, nil
}

// arguments are a script's, as the client takes them.
type arguments []any

func flag(on bool) string {
	if on {
		return "1"
	}
	return "0"
}

func (g *Gate) run(ctx context.Context, script, slug string, args arguments) *redis.Cmd {
	reply := g.scripts[script].Run(ctx, g.redis, g.keys(slug), args...)
	g.explain(script, slug, reply)
	return reply
}

// call is one run of a script among several.
type call struct {
	slug  string
	args  arguments
	reply *redis.Cmd
}

// runAll runs a script for several sales in one round trip.
func (g *Gate) runAll(ctx context.Context, script string, calls []call) {
	pipe := g.redis.Pipeline()
	for i, c := range calls {
		calls[i].reply = g.scripts[script].EvalSha(ctx, pipe, g.keys(c.slug), c.args...)
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	for i, c := range calls {
		if redis.HasErrorPrefix(c.reply.Err(), "NOSCRIPT") {
			// Redis has forgotten the script. The client sends its source again, but not within a pipeline.
			calls[i].reply = g.run(ctx, script, c.slug, c.args)
			continue
		}
		g.explain(script, c.slug, c.reply)
	}
}

// explain adds to a reply's error what was being done.
func (g *Gate) explain(script, slug string, reply *redis.Cmd) {
	if err := reply.Err(); err != nil {
		reply.SetErr(fmt.Errorf("running %s for %s: %w", script, slug, g.classify(err)))
	}
}

// classify marks the errors that come of a gate's own content.
func (g *Gate) classify(err error) error {
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	switch {
	case says("LATERVERSION"):
		g.OnLaterVersion()
		return fmt.Errorf("%w: %w", err, codec.ErrLaterVersion)
	case says("DAMAGED"), says("WRONGTYPE"), says("attempt to "): // the last is Lua's, of a value that is missing
		return fmt.Errorf("%w: %w", err, codec.ErrMalformed)
	}
	return err
}

// Damaged reports whether an error comes of what is in a gate's keys, and not of Redis being away.
func Damaged(err error) bool { return errors.Is(err, codec.ErrMalformed) }

// damage returns the error of one record in a gate. It is no refusal, since a rebuild mends it.
func damage(record string, err error) error {
	if !Damaged(err) {
		err = fmt.Errorf("%w: %w", codec.ErrMalformed, err)
	}
	return fmt.Errorf("the gate's record of %s cannot be read: %w", record, err)
}

// pairs reads a list of names and values that is part of a script's reply.
func pairs(list any) (map[string]string, error) {
	words, err := redis.NewCmdResult(list, nil).StringSlice()
	if err != nil {
		return nil, err
	}
	values := make(map[string]string, len(words)/2)
	for i := 0; i+1 < len(words); i += 2 {
		values[words[i]] = words[i+1]
	}
	return values, nil
}

// scanPairs reads such a list into a struct with redis tags.
func scanPairs[T any](list any) (fields T, err error) {
	values, err := pairs(list)
	if err != nil {
		return fields, err
	}
	err = redis.NewMapStringStringResult(values, nil).Scan(&fields)
	return fields, err
}

// readStanding reads what standing() in common.lua returns.
func readStanding(list any, failure error) (Standing, error) {
	if failure != nil {
		return Standing{}, failure
	}
	fields, err := scanPairs[struct {
		Phase string `redis:"phase"`
		Seq   int64  `redis:"seq"`
		Token string `redis:"token"`
	}](list)
	if err != nil {
		return Standing{}, damage("its position", err)
	}
	return Standing{Phase: Phase(fields.Phase), Position: sale.Position{Seq: fields.Seq, Token: fields.Token}}, nil
}
