package gate

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

//go:embed lua
var sources embed.FS

// loadScripts returns each script by its file's name. Before the script's own text come common.lua, and the other
// files of lua/shared that its line "Includes" names.
func loadScripts() (map[string]*redis.Script, error) {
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
		_, includes, _ := strings.Cut(string(source), "\n-- Includes ")
		includes, _, _ = strings.Cut(includes, "\n")
		text := fmt.Appendf(nil, "local FORMAT = %d\n", codec.Version)
		for name := range strings.FieldsSeq("common " + includes) {
			shared, err := sources.ReadFile("lua/shared/" + name + ".lua")
			if err != nil {
				return nil, err
			}
			text = append(text, shared...)
		}
		scripts[path.Base(file)] = redis.NewScript(string(text) + string(source))
	}
	return scripts, nil
}

// TryScript runs a real script on a gate that does not exist, and so changes nothing. Some managed servers answer
// every plain command, but forbid scripts or one of the commands in them.
func TryScript(ctx context.Context, client redis.UniversalClient) error {
	g, err := New(client, "trial", slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	return g.scripts["view.lua"].Run(ctx, client, g.keys("trial"), flag(true)).Err()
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
	g.wrapError(script, slug, reply)
	return reply
}

// call is one run of a script among several.
type call struct {
	slug  string
	args  arguments
	reply *redis.Cmd
}

// runAll runs a script for several sales, in one round trip to each node.
func (g *Gate) runAll(ctx context.Context, script string, calls []call) {
	g.pipelineByNode(ctx, len(calls), func(i int) string { return calls[i].slug }, func(pipe redis.Pipeliner, i int) {
		calls[i].reply = g.scripts[script].EvalSha(ctx, pipe, g.keys(calls[i].slug), calls[i].args...)
	})
	for i, c := range calls {
		if redis.HasErrorPrefix(c.reply.Err(), "NOSCRIPT") {
			// Redis has forgotten the script. The client sends its source again, but not within a pipeline.
			calls[i].reply = g.run(ctx, script, c.slug, c.args)
			continue
		}
		g.wrapError(script, c.slug, c.reply)
	}
}

// pipelineByNode lets add put the commands for each of n sales into a pipeline, and runs the pipeline. A pipeline
// that runs out of time fails as a whole, so each node of a cluster gets its own. Each reply has its own error.
func (g *Gate) pipelineByNode(ctx context.Context, n int, slug func(i int) string, add func(redis.Pipeliner, int)) {
	cluster, isCluster := g.redis.(*redis.ClusterClient)
	pipes := map[*redis.Client]redis.Pipeliner{}
	for i := range n {
		var node *redis.Client
		if isCluster {
			node, _ = cluster.MasterForKey(ctx, g.key(slug(i), "meta")) // the command meets the same error
		}
		if pipes[node] == nil {
			pipes[node] = g.redis.Pipeline()
		}
		add(pipes[node], i)
	}
	var running sync.WaitGroup
	for _, pipe := range pipes {
		if len(pipes) == 1 {
			_, _ = pipe.Exec(ctx)
			return
		}
		running.Go(func() { _, _ = pipe.Exec(ctx) })
	}
	running.Wait()
}

// wrapError adds to a reply's error what was being done.
func (g *Gate) wrapError(script, slug string, reply *redis.Cmd) {
	if err := reply.Err(); err != nil {
		reply.SetErr(fmt.Errorf("running %s for %s: %w", script, slug, g.classify(err)))
	}
}

// classify marks the errors that a gate's own content has caused. Any other error of a script is a bug, or a fault of
// the server, and a rebuild would not mend it.
func (g *Gate) classify(err error) error {
	contains := func(text string) bool { return strings.Contains(err.Error(), text) }
	switch {
	case contains("DAMAGED"), contains("WRONGTYPE"):
		return fmt.Errorf("%w: %w", err, codec.ErrMalformed)
	case contains("LATERVERSION"):
		g.OnLaterVersion()
		return fmt.Errorf("%w: %w", err, codec.ErrLaterVersion)
	}
	return err
}

// Damaged reports whether an error comes of what is in a gate's keys, and not of Redis being away.
func Damaged(err error) bool { return errors.Is(err, codec.ErrMalformed) }

// damagedRecordError returns the error of one record in a gate. It is no refusal, since a rebuild mends it.
func damagedRecordError(record string, err error) error {
	if !Damaged(err) {
		err = fmt.Errorf("%w: %w", codec.ErrMalformed, err)
	}
	return fmt.Errorf("the gate's record of %s cannot be read: %w", record, err)
}

// readPairs reads a list of names and values that is part of a script's reply.
func readPairs(list any) (map[string]string, error) {
	texts, err := redis.NewCmdResult(list, nil).StringSlice()
	if err != nil {
		return nil, err
	}
	values := make(map[string]string, len(texts)/2)
	for i := 0; i+1 < len(texts); i += 2 {
		values[texts[i]] = texts[i+1]
	}
	return values, nil
}

// scanPairs reads such a list into a struct with redis tags.
func scanPairs[T any](list any) (fields T, err error) {
	values, err := readPairs(list)
	if err != nil {
		return fields, err
	}
	err = redis.NewMapStringStringResult(values, nil).Scan(&fields)
	return fields, err
}

// readStatus reads what standing() in common.lua returns.
func readStatus(list any, failure error) (Status, error) {
	if failure != nil {
		return Status{}, failure
	}
	fields, err := scanPairs[struct {
		Phase string `redis:"phase"`
		Seq   int64  `redis:"seq"`
		Token string `redis:"token"`
	}](list)
	if err != nil {
		return Status{}, damagedRecordError("its position", err)
	}
	return Status{Phase: Phase(fields.Phase), Position: sale.Position{Seq: fields.Seq, Token: fields.Token}}, nil
}
