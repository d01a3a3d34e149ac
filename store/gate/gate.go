// Package gate keeps a fast copy of each live sale in Redis, together with the
// reservations that the ledger has not seen yet. lua/common.lua describes the
// keys. The client may send any script twice, so each is safe to repeat.
package gate

import (
	"context"
	"embed"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/sale"
)

//go:embed lua/*.lua
var sources embed.FS

// Gate is a connection to the gates of one installation.
type Gate struct {
	redis        redis.UniversalClient
	installation string
	scripts      map[string]*redis.Script
}

// New returns the gates of the installation with this id.
func New(client redis.UniversalClient, installation string) (*Gate, error) {
	g := &Gate{redis: client, installation: installation, scripts: map[string]*redis.Script{}}
	files, err := sources.ReadDir("lua")
	if err != nil {
		return nil, err
	}
	common, err := sources.ReadFile("lua/common.lua")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		source, err := sources.ReadFile("lua/" + file.Name())
		if err != nil {
			return nil, err
		}
		if file.Name() != "common.lua" {
			g.scripts[file.Name()] = redis.NewScript(string(common) + string(source))
		}
	}
	return g, nil
}

// Phase is a gate's condition.
type Phase string

// The phases of a gate.
const (
	Absent   Phase = "absent"
	Building Phase = "building"
	Dirty    Phase = "dirty"    // a script failed halfway
	Settling Phase = "settling" // whole, and waiting for doors to hand in what Redis forgot
	Ready    Phase = "ready"
	Closed   Phase = "closed"
)

// Whole reports whether the gate is a true copy of the journal up to its position.
func (p Phase) Whole() bool { return p == Ready || p == Settling }

// key names one of a sale's keys. They share a hash tag, so that one script
// can use them all in a cluster.
func (g *Gate) key(slug, name string) string {
	return "doorbuster:{" + g.installation + ":" + slug + "}:" + name
}

// registry names the set of sales that may have a gate.
func (g *Gate) registry() string { return "doorbuster:" + g.installation + ":gates" }

// arguments are a script's, as the client takes them.
type arguments []any

func (g *Gate) run(ctx context.Context, script, slug string, args arguments) *redis.Cmd {
	return named(script, slug, g.scripts[script].Run(ctx, g.redis, g.keys(slug), args...))
}

func named(script, slug string, reply *redis.Cmd) *redis.Cmd {
	if err := reply.Err(); err != nil {
		reply.SetErr(fmt.Errorf("running %s for %s: %w", script, slug, err))
	}
	return reply
}

func (g *Gate) keys(slug string) []string {
	keys := []string{"meta", "items", "orders", "buyers", "pending", "blocked", "builder"}
	for i, name := range keys {
		keys[i] = g.key(slug, name)
	}
	return keys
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
		if redis.HasErrorPrefix(c.reply.Err(), "NOSCRIPT") { // which only a lone call mends
			calls[i].reply = g.run(ctx, script, c.slug, c.args)
		} else {
			named(script, c.slug, c.reply)
		}
	}
}

// number reads a number that one of our scripts wrote.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func instant(text string) time.Time { return time.UnixMilli(number(text)).UTC() }

func flag(on bool) string {
	if on {
		return "1"
	}
	return "0"
}

// Standing is a gate's phase, and the last entry that it has applied.
type Standing struct {
	Phase Phase
	sale.Position
}

func standing(reply []string) Standing {
	return Standing{Phase(reply[0]), sale.Position{Seq: number(reply[1]), Token: reply[2]}}
}
