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

// maxEscrows bounds the escrows of one gate, since every reservation reads them all.
const maxEscrows = 500

// The reasons for which a gate has neither taken nor refused an escrow.
var (
	ErrNotReady  = errors.New("the gate is not ready")
	ErrBehind    = errors.New("the gate lacks entries of the journal")
	ErrContended = errors.New("other escrows are in the way")
)

// EscrowReply is the gate's answer to a demand.
type EscrowReply struct {
	Refusal *sale.Error // nil if the gate has taken the escrow
	// RecordFirst says that reservations from before the escrow may need the same units. The ledger must know them
	// before it decides the command.
	RecordFirst bool
}

// Escrow puts the demanded units into escrow under that id, at a gate that has the journal up to entry seq.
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
		return EscrowReply{Refusal: sale.ErrPastSaleLimit}, nil
	case "in_use":
		units, _, err := codec.ReadGateStock(details)
		return EscrowReply{Refusal: units.TooFewToCut()}, err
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
	return text
}

// Release ends an escrow whose command is known to have changed nothing.
func (g *Gate) Release(ctx context.Context, slug, id string) error {
	return g.run(ctx, "release.lua", slug, arguments{0, id, 0}).Err()
}

// ReleaseExpired ends the escrows that had expired by that time, if the gate has the journal up to entry seq.
func (g *Gate) ReleaseExpired(ctx context.Context, slug string, cutoff time.Time, seq int64) error {
	return g.run(ctx, "release.lua", slug, arguments{seq, "", cutoff.UnixMilli()}).Err()
}
