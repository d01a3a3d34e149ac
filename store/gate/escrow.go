package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// maxEscrows is the maximum number of escrows in one gate. The limit exists because every run of reserve.lua reads all
// escrows.
const maxEscrows = 500

// [Gate.Escrow] returns these errors when the gate cannot decide at the moment whether to grant the escrow.
var (
	ErrNotReady  = errors.New("the gate is not ready")
	ErrBehind    = errors.New("the gate has not applied the latest journal entries")
	ErrContended = errors.New("other escrows are blocking this escrow")
)

// EscrowReply is the gate's answer to a request for an escrow.
type EscrowReply struct {
	Refusal *sale.Error // why the gate refused the request; nil if the gate created the escrow
	// RecordFirst is true if orders that the gate accepted earlier may need the same units as the escrow. The caller
	// must write those orders into the ledger before it uses the escrow.
	RecordFirst bool
}

// Escrow puts the demanded units into an escrow with the given ID. It returns [ErrBehind] if the gate has not applied
// the journal up to entry seq.
func (g *Gate) Escrow(ctx context.Context, slug, id string, demand sale.Demand, seq int64) (EscrowReply, error) {
	args := arguments{seq, id, sale.EscrowLifetime.Milliseconds(), maxEscrows, demandText(demand)}
	reply, err := g.run(ctx, "escrow.lua", slug, args).Text()
	if err != nil {
		return EscrowReply{}, err
	}
	name, details, _ := strings.Cut(reply, "\t")
	switch name {
	case "not_ready":
		return EscrowReply{}, ErrNotReady
	case "behind":
		return EscrowReply{}, ErrBehind
	case "busy":
		return EscrowReply{}, ErrContended
	case "taken", "taken_early":
		return EscrowReply{RecordFirst: name == "taken_early"}, nil
	case "sale_limit":
		return EscrowReply{Refusal: sale.ErrSaleLimitExceeded}, nil
	case "limit":
		return EscrowReply{Refusal: limitRefusal(details)}, nil
	case "in_use":
		units, _, err := codec.ReadGateStock(details)
		return EscrowReply{Refusal: units.CutTooLargeError()}, err
	}
	sku, detail, _ := strings.Cut(details, "\t")
	return EscrowReply{Refusal: lineRefusal(name, detail).ForSKU(sku)}, nil
}

func demandText(d sale.Demand) []byte {
	text := fmt.Appendf(nil, "%s\t%s\t%d", d.Kind, d.Buyer, d.BuyerUnits)
	for _, sku := range slices.Sorted(maps.Keys(d.Items)) {
		text = fmt.Appendf(text, "\titem\t%s\t%d", sku, d.Items[sku])
	}
	for _, name := range slices.Sorted(maps.Keys(d.Pools)) {
		text = fmt.Appendf(text, "\tpool\t%s\t%d", name, d.Pools[name])
	}
	if d.Identities != "" {
		text = fmt.Appendf(text, "\tidentities\t%s", d.Identities)
	}
	return text
}

// Release ends an escrow, so that the gate can sell its units again. Each escrow is taken for an operation, such as a
// late payment. Call Release only if you are sure that the operation has changed nothing. Otherwise the gate could sell
// units that the operation has used.
func (g *Gate) Release(ctx context.Context, slug, id string) error {
	return g.run(ctx, "release.lua", slug, arguments{0, id, 0}).Err()
}

// ReleaseExpired ends the escrows that had expired by cutoff. It does nothing if the gate has not applied the journal
// up to entry seq.
func (g *Gate) ReleaseExpired(ctx context.Context, slug string, cutoff time.Time, seq int64) error {
	return g.run(ctx, "release.lua", slug, arguments{seq, "", cutoff.UnixMilli()}).Err()
}
