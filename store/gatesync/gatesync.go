// Package gatesync keeps each gate in sync with its sale's journal. It applies missing journal entries, rebuilds a gate
// that is lost or damaged, and detects that MySQL was restored from a backup.
package gatesync

import (
	"log/slog"

	"doorbuster/internal/metrics"
	"doorbuster/store/cached"
	"doorbuster/store/command"
	"doorbuster/store/gate"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
)

// Syncer keeps gates in sync with their journals. Any number of processes may sync the same gate at once.
type Syncer struct {
	ledger   *ledger.Ledger
	gate     *gate.Gate
	cached   cached.Values
	log      *slog.Logger
	metrics  *metrics.Metrics
	commands *command.Runner
}

func New(p parts.Parts, commands *command.Runner) *Syncer {
	return &Syncer{
		ledger:   p.Ledger,
		gate:     p.Gate,
		cached:   p.Cached,
		log:      p.Log,
		metrics:  p.Metrics,
		commands: commands,
	}
}
