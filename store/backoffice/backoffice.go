// Package backoffice implements the operators' actions. It creates and deletes sales, searches for orders, cancels
// orders in bulk, erases buyers' data, and makes reports.
package backoffice

import (
	"context"
	"log/slog"

	"doorbuster/store/cached"
	"doorbuster/store/command"
	"doorbuster/store/gate"
	"doorbuster/store/gatesync"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
	"doorbuster/store/query"
)

// Office implements the operators' actions for the admin API.
type Office struct {
	ledger   *ledger.Ledger
	gate     *gate.Gate
	cached   cached.Values
	log      *slog.Logger
	outdated context.Context
	commands *command.Runner
	gates    *gatesync.Syncer
	queries  *query.Queries
}

func New(p parts.Parts, commands *command.Runner, gates *gatesync.Syncer, queries *query.Queries) *Office {
	return &Office{
		ledger:   p.Ledger,
		gate:     p.Gate,
		cached:   p.Cached,
		log:      p.Log,
		outdated: p.Outdated,
		commands: commands,
		gates:    gates,
		queries:  queries,
	}
}
