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

// loadScripts returns the Lua scripts by file name. Redis scripts cannot import code, so loadScripts puts shared files
// before each script's source. Every script gets lua/shared/common.lua first. A script can ask for more files from
// lua/shared in a comment that starts with "Shared files to include:".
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
		_, includes, _ := strings.Cut(string(source), "\n-- Shared files to include: ")
		includes, _, _ = strings.Cut(includes, "\n")
		text := fmt.Appendf(nil, "local FORMAT = %d\n", codec.Version)
		for name := range strings.FieldsSeq("common.lua " + includes) {
			shared, err := sources.ReadFile("lua/shared/" + name)
			if err != nil {
				return nil, err
			}
			text = append(text, shared...)
		}
		scripts[path.Base(file)] = redis.NewScript(string(text) + string(source))
	}
	return scripts, nil
}

// TryScript checks that the Redis server can run the gate's scripts. Some managed servers allow commands from a client,
// but forbid scripts or forbid certain commands inside scripts. The check changes no data, because it only tries to
// read a gate that does not exist.
func TryScript(ctx context.Context, client redis.UniversalClient) error {
	g, err := New(client, "trial", slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	return g.scripts["view.lua"].Run(ctx, client, g.keys("trial"), flag(true)).Err()
}

// The arguments type is the list of values that a script receives as ARGV.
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

// A call is one invocation of a script in a pipeline, together with the reply from Redis.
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
			// Redis does not have the script in its cache, so we must send the script's source. The Redis client never
			// sends the source in a pipeline, so we retry this call without a pipeline.
			calls[i].reply = g.run(ctx, script, c.slug, c.args)
			continue
		}
		g.wrapError(script, c.slug, c.reply)
	}
}

// pipelineByNode sends Redis commands for n sales. It calls the function "add" once for each sale, to put that sale's
// commands into a pipeline. Each cluster node gets a separate pipeline, so that a timeout on one node does not fail the
// commands for other nodes. The caller must check each command's reply for an error.
func (g *Gate) pipelineByNode(ctx context.Context, n int, slug func(i int) string, add func(redis.Pipeliner, int)) {
	cluster, isCluster := g.redis.(*redis.ClusterClient)
	pipes := map[*redis.Client]redis.Pipeliner{}
	for i := range n {
		var node *redis.Client
		if isCluster {
			// The error can be ignored here, because the queued command will fail with the same error.
			node, _ = cluster.MasterForKey(ctx, g.key(slug(i), "meta"))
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

// wrapError adds the script's name and the sale's slug to the reply's error, if there is one.
func (g *Gate) wrapError(script, slug string, reply *redis.Cmd) {
	if err := reply.Err(); err != nil {
		reply.SetErr(fmt.Errorf("running %s for %s: %w", script, slug, g.classify(err)))
	}
}

// classify marks errors that the gate's data caused, so that callers can detect them with errors.Is. Damaged data adds
// [codec.ErrMalformed] to the error, and means that the gate needs a rebuild. Data from a newer release adds
// [codec.ErrLaterVersion]. Any other error comes from a bug or a server failure, and is returned unchanged.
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

// Damaged reports whether damaged data in a gate caused the error. It returns false for other failures, such as an
// unreachable Redis.
func Damaged(err error) bool { return errors.Is(err, codec.ErrMalformed) }

// damagedRecordError returns the error for an unreadable record in a gate. The problem is temporary, because rebuilding
// the gate repairs the record. So the error must not be a [sale.Error], which would tell the client that the request is
// refused.
func damagedRecordError(record string, err error) error {
	if !Damaged(err) {
		err = fmt.Errorf("%w: %w", codec.ErrMalformed, err)
	}
	return fmt.Errorf("the gate's record of %s cannot be read: %w", record, err)
}

// readPairs converts a list of alternating names and values from a script's reply into a map.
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

// scanPairs reads a list of alternating names and values into a struct whose fields have redis tags.
func scanPairs[T any](list any) (fields T, err error) {
	values, err := readPairs(list)
	if err != nil {
		return fields, err
	}
	err = redis.NewMapStringStringResult(values, nil).Scan(&fields)
	return fields, err
}

// readStatus parses the result of the Lua function gate_status in common.lua. If the argument "failure" is not nil,
// readStatus returns that error and parses nothing.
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
		return Status{}, damagedRecordError("its journal position", err)
	}
	return Status{Phase: Phase(fields.Phase), Position: sale.Position{Seq: fields.Seq, Token: fields.Token}}, nil
}
