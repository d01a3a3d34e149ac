// Package gate keeps a fast copy of each live sale in Redis, together with the reservations that the ledger
// has not seen yet. lua/shared/common.lua describes the keys. The client may send any script twice, so each
// is safe to repeat.
package gate

import (
	"log/slog"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"doorbuster/sale"
)

// Gate is a connection to the gates of one installation.
type Gate struct {
	log          *slog.Logger
	redis        redis.UniversalClient
	installation string
	scripts      map[string]*redis.Script
	clockOffset  atomic.Int64 // Redis's time less this process's time, in nanoseconds

	// OnLaterVersion is called whenever a gate turns out to be a later release's.
	OnLaterVersion func()
}

// New returns the gates of the installation with this id.
func New(client redis.UniversalClient, installation string, log *slog.Logger) (*Gate, error) {
	scripts, err := loadScripts()
	if err != nil {
		return nil, err
	}
	return &Gate{redis: client, installation: installation, scripts: scripts, log: log, OnLaterVersion: func() {}}, nil
}

// Phase is a gate's condition.
type Phase string

// The phases of a gate.
const (
	Absent    Phase = "absent"
	Building  Phase = "building"
	Dirty     Phase = "dirty"    // a script failed halfway, or something in it is damaged
	WarmingUp Phase = "settling" // whole, and waiting for the receipts of what Redis forgot
	WarmedUp  Phase = "settled"  // to be opened, once those receipts are recorded
	Ready     Phase = "ready"
	Closed    Phase = "closed"
)

// Complete reports whether the gate is a true copy of the journal up to its position.
func (p Phase) Complete() bool { return p == Ready || p == WarmingUp || p == WarmedUp }

// Status is a gate's phase, and the last entry that it has applied.
type Status struct {
	Phase Phase
	sale.Position
}

// saleKey names one of a sale's keys. They share a hash tag, so that one script can use them all in a cluster.
func (g *Gate) saleKey(slug, name string) string {
	return "doorbuster:{" + g.installation + ":" + slug + "}:" + name
}

// key names one of a gate's keys. Later versions must keep the name of meta, in which their format shows.
func (g *Gate) key(slug, name string) string { return g.saleKey(slug, "gate:"+name) }

// keys returns the keys that every script gets.
func (g *Gate) keys(slug string) []string {
	keys := []string{"meta", "items", "pools", "orders", "buyers", "pending", "line", "blocked"}
	for i, name := range keys {
		keys[i] = g.key(slug, name)
	}
	return keys
}

// registryKey names the set of sales that may have a gate.
func (g *Gate) registryKey() string { return "doorbuster:" + g.installation + ":gates" }
