// Package gate keeps a copy of each sale in Redis for fast access, until the sale is closed. The package also stores
// the accepted orders that are not in the ledger yet. The file lua/shared/common.lua describes the Redis keys.
// Every Lua script is idempotent, because the Redis client may retry a call.
package gate

import (
	"log/slog"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"doorbuster/sale"
)

// Gate gives access to the gates of all sales in one Doorbuster installation.
type Gate struct {
	log          *slog.Logger
	redis        redis.UniversalClient
	installation string
	scripts      map[string]*redis.Script
	clockOffset  atomic.Int64 // Redis's time minus this process's time, in nanoseconds

	// OnLaterVersion is called whenever a gate contains data that a later release of Doorbuster has written.
	OnLaterVersion func()
}

// New returns a Gate for the installation with the given ID. The ID is part of every Redis key.
func New(client redis.UniversalClient, installation string, log *slog.Logger) (*Gate, error) {
	scripts, err := loadScripts()
	if err != nil {
		return nil, err
	}
	return &Gate{redis: client, installation: installation, scripts: scripts, log: log, OnLaterVersion: func() {}}, nil
}

// Phase is the stage of a gate's life cycle. A gate accepts orders only in the phase Ready.
//
// A gate that has just been rebuilt from the journal does not accept orders immediately. The rebuilt gate may be
// missing accepted orders that are not in the journal yet. So the gate first waits until the receipts with those orders
// have had time to reach MySQL.
type Phase string

const (
	Absent    Phase = "absent"   // Redis has no gate for the sale
	Building  Phase = "building" // the journal is being applied to a new gate
	Dirty     Phase = "dirty"    // the gate must be rebuilt, for example because a script failed halfway
	WarmingUp Phase = "settling" // the rebuild has finished; the gate waits for receipts that may still arrive
	WarmedUp  Phase = "settled"  // the wait is over; a worker records the receipts and opens the gate
	Ready     Phase = "ready"    // the gate accepts or refuses buyers' orders
	Closed    Phase = "closed"   // the sale is closed, and Redis keeps only a marker that says so
)

// Complete reports whether a gate in this phase is fully built. A fully built gate matches the journal, up to the last
// entry that the gate has applied.
func (p Phase) Complete() bool { return p == Ready || p == WarmingUp || p == WarmedUp }

// Status describes the state of a gate. Phase is the stage of the gate's life cycle, such as "building" or "ready".
// Position identifies the last journal entry that the gate has applied.
type Status struct {
	Phase Phase
	sale.Position
}

// saleKey returns the name of one of a sale's Redis keys. All keys of a sale share a hash tag, so that one script can
// use them together in Redis Cluster.
func (g *Gate) saleKey(slug, name string) string {
	return "doorbuster:{" + g.installation + ":" + slug + "}:" + name
}

// key returns the name of one of a gate's Redis keys. Later releases must not rename the key "meta", because earlier
// releases read the gate's format version from that key.
func (g *Gate) key(slug, name string) string { return g.saleKey(slug, "gate:"+name) }

// keys returns the Redis keys that are passed to every script, in the order that common.lua expects.
func (g *Gate) keys(slug string) []string {
	keys := []string{"meta", "items", "pools", "orders", "buyers", "pending", "line", "blocked", "identities"}
	for i, name := range keys {
		keys[i] = g.key(slug, name)
	}
	return keys
}

// registryKey returns the key of the Redis set that lists the sales that may have a gate.
func (g *Gate) registryKey() string { return "doorbuster:" + g.installation + ":gates" }
