package gate

import (
	"context"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// MaxBatch bounds the requests or ids in one call, to what a script can unpack.
const MaxBatch = 1000

// ReserveReply is the gate's answer to one request.
type ReserveReply struct {
	sale.Result
	Phase Phase // if the gate is not ready, there is no result; if it did not answer, no phase
}

// BatchKey returns a name that sales share if their requests can share a round trip.
// In a cluster none do, so that one slow node holds up no other's sales.
func (g *Gate) BatchKey(slug string) string {
	if _, cluster := g.redis.(*redis.ClusterClient); cluster {
		return slug
	}
	return ""
}

// Reserve decides up to [MaxBatch] requests in one round trip, with one run of the script for each sale.
func (g *Gate) Reserve(ctx context.Context, requests []sale.Request, maxQueued int) []ReserveReply {
	sales := map[string][]int{} // the indexes of each sale's requests
	const typicalLineSize = 32  // bytes
	size := 0
	for i := range requests {
		slug := requests[i].ID.Sale()
		sales[slug] = append(sales[slug], i)
		size += typicalLineSize*len(requests[i].Lines) + len(requests[i].Metadata)
	}
	lines := make([]byte, 0, size)
	calls := make([]call, 0, len(sales))
	for slug, indexes := range sales {
		args := append(make(arguments, 0, 3+3*len(indexes)), maxQueued, sale.MaxEndedOrders, sale.MaxWaiting)
		for _, i := range indexes {
			r := &requests[i]
			start := len(lines)
			lines = appendRequest(lines, r)
			args = append(args, r.ID.Key(), r.Buyer, lines[start:])
		}
		calls = append(calls, call{slug: slug, args: args})
	}
	g.runAll(ctx, "reserve.lua", calls)

	answers := make([]ReserveReply, len(requests))
	for _, c := range calls {
		reply, err := c.reply.StringSlice()
		for n, i := range sales[c.slug] {
			if err != nil {
				answers[i].Err = err
				continue
			}
			phase, results := Phase(reply[0]), reply[1:]
			answers[i].Phase = phase
			if phase == Ready {
				answers[i].Result = g.readResult(&requests[i], results[n])
			}
		}
	}
	return answers
}

// appendRequest words all of a request but its id and buyer. Most of a crowd's are alike, so the script parses
// each only once.
func appendRequest(b []byte, r *sale.Request) []byte {
	for i, line := range r.Lines {
		if i > 0 {
			b = append(b, '\t')
		}
		b = append(b, line.SKU...)
		b = append(b, '\t')
		b = strconv.AppendInt(b, line.Quantity, 10)
	}
	b = append(b, '\n')
	for _, line := range r.Lines {
		b = append(b, '\t')
		if line.ExpectedPrice != nil {
			b = strconv.AppendInt(b, *line.ExpectedPrice, 10)
		}
	}
	b = append(b, '\n')
	b = append(b, flag(r.Backend)...)
	b = append(b, flag(r.Early)...)
	b = append(b, flag(r.Chances == sale.BadChances)...)
	b = append(b, r.Scopes...)
	b = append(b, '\n')
	return codec.AppendGateTail(b, r.Body())
}

// readResult reads what the script has said of a request.
func (g *Gate) readResult(r *sale.Request, result string) sale.Result {
	name, detail, _ := strings.Cut(result, "\t")
	switch name {
	case "reserved":
		o := r.Reservation()
		if err := codec.ReadStamp(detail, &o); err != nil {
			return sale.Result{Err: damagedRecordError("order "+string(r.ID), err)}
		}
		return sale.Result{Order: o}
	case "replay":
		found := g.readOrder(r.ID, detail)
		if found.Damage != nil {
			return sale.Result{Err: found.Damage}
		}
		return r.Replay(found.Order)
	default:
		return sale.Result{Err: refusalError(r, name, detail)}
	}
}

// refusalError words one of the script's refusals.
func refusalError(r *sale.Request, name, details string) error {
	switch name {
	case "sale_not_found":
		return sale.ErrSaleNotFound
	case "sale_ended":
		return sale.ErrSaleEnded
	case "sale_not_started":
		return sale.Errorf(sale.SaleNotStarted, "the sale has not started")
	case "sale_paused":
		return sale.ErrSalePaused
	case "blocked":
		return sale.Errorf(sale.Forbidden, "this buyer may not order in this sale")
	case "no_metadata":
		return sale.Errorf(sale.Forbidden, "a buyer's token may send metadata only in a sale with buyer_metadata")
	case "too_many_lines":
		return sale.TooManyLines(parseNumber(details))
	case "sale_limit":
		return sale.ErrPastSaleLimit
	case "spent":
		return sale.Errorf(sale.LimitReached, "the buyer has too many cancelled, expired or failed orders in this sale")
	case "bad_chances":
		return sale.Errorf(sale.InvalidRequest, "the token's chances must be a number from 1 to %d", sale.MaxChances)
	case "line_full":
		return &sale.Error{Code: sale.SoldOut, Detail: "the sale's line is full", Availability: sale.Gone}
	case "busy":
		return sale.ErrBusy
	}
	sku, detail, _ := strings.Cut(details, "\t")
	if r.SentAsLines {
		return lineRefusal(name, detail).ForSKU(sku)
	}
	return lineRefusal(name, detail)
}

func lineRefusal(name, detail string) *sale.Error {
	switch name {
	case "item_not_found":
		return sale.ErrItemNotFound
	case "item_paused":
		return sale.ErrItemPaused
	case "price_changed":
		return sale.PriceMismatch(parseNumber(detail))
	case "item_limit":
		return sale.ErrPastItemLimit
	default:
		return sale.Shortage(sale.Availability(detail))
	}
}

// parseNumber reads digits that the script has checked.
func parseNumber(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
