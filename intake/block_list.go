package intake

import (
	"context"
	"sync/atomic"
	"time"

	"doorbuster/internal/periodic"
	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// blockList is this door's copy of the list of the buyers who are blocked in all sales. While MySQL is unreachable, the
// door keeps using the last copy.
type blockList struct {
	ledger  *ledger.Reader
	current atomic.Pointer[ledger.BlockList]
}

func (b *blockList) contains(buyer string) bool { return b.current.Load().Contains(buyer) }

func (b *blockList) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timing.Request)
	defer cancel()
	list, err := b.ledger.BlockList(ctx, b.current.Load())
	if err == nil {
		b.current.Store(list)
	}
	return err
}

func (b *blockList) job() periodic.Job {
	const warning = "cannot check for changes to the list of blocked buyers; the door keeps its last copy"
	return periodic.Job{Interval: time.Second, Run: b.refresh, Warning: warning}
}

// LoadBlockList reads the list of the buyers who are blocked in all sales. Call it before the first order. Afterwards,
// the Intake reads changes to the list once a second.
func (in *Intake) LoadBlockList(ctx context.Context) error { return in.blocked.refresh(ctx) }
