package gate

import (
	"context"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// MaxBatch is the maximum number of requests or order IDs in one call. The limit exists because Lua's unpack can return
// only a limited number of values.
const MaxBatch = 1000

// ReserveReply is the gate's answer to one request.
type ReserveReply struct {
	sale.Result
	// Phase is the state that the gate was in, such as Building or Ready. It is empty if the Lua script failed. The
	// field "Result" contains a decision only if Phase is Ready.
	Phase Phase
}

// BatchKey returns a key that is equal for all sales whose requests can share a round trip to Redis. In Redis Cluster
// it returns a different key for each sale, so that a slow node does not delay the sales on other nodes.
func (g *Gate) BatchKey(slug string) string {
	if _, cluster := g.redis.(*redis.ClusterClient); cluster {
		return slug
	}
	return ""
}

// Reserve accepts or refuses up to [MaxBatch] order requests in one round trip. It runs reserve.lua once for each sale.
func (g *Gate) Reserve(ctx context.Context, requests []sale.Request, maxQueued int) []ReserveReply {
	sales := map[string][]int{} // maps a sale's slug to the indexes of its requests
	const typicalLineSize = 32  // the usual size of an encoded order line, in bytes
	size := 0
	for i := range requests {
		slug := requests[i].ID.Sale()
		sales[slug] = append(sales[slug], i)
		size += typicalLineSize*len(requests[i].Lines) + len(requests[i].Metadata)
	}
	lines := make([]byte, 0, size)
	calls := make([]call, 0, len(sales))
	for slug, indexes := range sales {
		args := make(arguments, 0, 4+3*len(indexes))
		args = append(args, maxQueued, sale.MaxEndedOrders, sale.MaxWaiting, sale.MaxBuyerWaiting)
		for _, i := range indexes {
			r := &requests[i]
			start := len(lines)
			lines = appendRequest(lines, r)
			args = append(args, identifiedKey(r), r.Buyer, lines[start:])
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

// identifiedKey returns the order's key, followed by the request's identities if there are any.
func identifiedKey(r *sale.Request) string {
	if r.KeyID == "" {
		return r.ID.Key()
	}
	return r.ID.Key() + r.KeyID + " " + string(r.Identities)
}

// appendRequest encodes a request for reserve.lua, without the order ID and the buyer. Without those two fields, most
// requests have the same encoded text. The script parses each distinct text only once.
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
	b = append(b, flag(r.BlockedEverywhere)...)
	b = append(b, r.Scopes...)
	b = append(b, '\n')
	return codec.AppendGateTail(b, r.Body())
}

// readResult parses the reply of reserve.lua for one request.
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

// refusalError converts a refusal from reserve.lua into the error that the caller receives.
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
		return sale.Errorf(sale.Forbidden, "this buyer is blocked from ordering in this sale")
	case "no_metadata":
		return sale.Errorf(sale.Forbidden, "a buyer token can send metadata only if the sale enables buyer_metadata")
	case "too_many_lines":
		return sale.TooManyLines(parseNumber(details))
	case "sale_limit":
		return sale.ErrSaleLimitExceeded
	case "limit":
		if !r.Backend {
			return sale.ErrLimitExceeded
		}
		return limitRefusal(details)
	case "no_identity":
		return sale.Errorf(sale.Forbidden, "this sale accepts an order only if it has identities.%s", details)
	case "bad_identities":
		return sale.Errorf(sale.InvalidRequest, "the claim identities in the buyer token must be an object with up to "+
			"%d entries; each name must consist of a-z and _, and each value must be a string that is not empty",
			sale.MaxIdentities)
	case "wrong_key":
		return sale.ErrWrongIdentityKey
	case "waits_often":
		const detail = "the buyer already has %d orders on the waiting list, which is the maximum"
		return sale.Errorf(sale.LimitReached, detail, sale.MaxBuyerWaiting)
	case "spent":
		return sale.Errorf(sale.LimitReached, "the buyer has too many cancelled, expired or failed orders in this sale")
	case "bad_chances":
		return sale.Errorf(sale.InvalidRequest,
			"the claim chances in the buyer token must be a number from 1 to %d", sale.MaxChances)
	case "line_full":
		return &sale.Error{Code: sale.SoldOut, Detail: "the sale's waiting list is full", Availability: sale.Gone}
	case "busy":
		return sale.ErrBusy
	}
	sku, detail, _ := strings.Cut(details, "\t")
	if r.SentAsLines {
		return lineRefusal(name, detail).ForSKU(sku)
	}
	return lineRefusal(name, detail)
}

func limitRefusal(details string) *sale.Error {
	by, rest, _ := strings.Cut(details, "\t")
	units, series, _ := strings.Cut(rest, "\t")
	return sale.Limit{By: by, Units: parseNumber(units), Series: series}.Exceeded()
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
		return sale.ErrItemLimitExceeded
	default:
		return sale.Shortage(sale.Availability(detail))
	}
}

// parseNumber parses an integer that a script has written or checked. It returns 0 if the text is not a number.
func parseNumber(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
