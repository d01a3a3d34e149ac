// Package parts bundles the dependencies, such as the ledger and the gates, that the packages under store/ share. The
// package is internal, so code outside store/ can write to the ledger or to a gate only through those packages.
package parts

import (
	"context"
	"log/slog"

	"doorbuster/internal/metrics"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Parts bundles the ledger, the gates and the cache of one installation.
type Parts struct {
	Ledger  *ledger.Ledger
	Gate    *gate.Gate
	Cached  cached.Values
	Log     *slog.Logger
	Metrics *metrics.Metrics
	// Outdated is a context that is cancelled when the process finds data from a newer release of Doorbuster.
	Outdated context.Context
}
