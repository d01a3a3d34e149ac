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

// Reserved is the gate's answer to one request.
type Reserved struct {
	sale.Result
	Phase Phase // if the gate is not ready, there is no result; if it did not answer, no phase
}

// Lane returns a name that sales share if their requests can share a round trip.
// In a cluster none do, so that one slow node holds up no other's sales.
func (g *Gate) Lane(slug string) string {
	if _, cluster := g.redis.(*redis.ClusterClient); cluster {
		return slug
	}
	return ""
}

// Reserve decides up to [MaxBatch] requests in one round trip, with one run of the script for each sale.
func (g *Gate) Reserve(ctx context.Context, requests []sale.Request, maxQueued int) []Reserved {
	sales := map[string][]int{} // the indexes of each sale's requests
	for i := range requests {
		slug := requests[i].ID.Sale()
		sales[slug] = append(sales[slug], i)
	}
	const usualWish = 32 // bytes
	wishes := make([]byte, 0, usualWish*len(requests))
	calls := make([]call, 0, len(sales))
	for slug, indexes := range sales {
		args := append(make(arguments, 0, 2+3*len(indexes)), maxQueued, sale.MaxSpentOrders)
		for _, i := range indexes {
			r := &requests[i]
			start := len(wishes)
			wishes = appendWish(wishes, r)
			args = append(args, r.ID.Key(), r.Buyer, wishes[start:])
		}
		calls = append(calls, call{slug: slug, args: args})
	}
	g.runAll(ctx, "reserve.lua", calls)

	answers := make([]Reserved, len(requests))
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

// appendWish words all of a request but its id and buyer. Most of a crowd's are alike, so the script parses
// each only once.
func appendWish(b []byte, r *sale.Request) []byte {
	b = append(b, r.SKU...)
	b = append(b, '\t')
	b = strconv.AppendInt(b, r.Quantity, 10)
	b = append(b, '\n')
	if r.ExpectedPrice != nil {
		b = strconv.AppendInt(b, *r.ExpectedPrice, 10)
	}
	b = append(b, '\n')
	b = append(b, flag(r.Backend)...)
	b = append(b, '\n')
	return codec.AppendGateBody(b, r.Reservation())
}

// readResult reads what the script has said of a request.
func (g *Gate) readResult(r *sale.Request, result string) sale.Result {
	name, detail, _ := strings.Cut(result, "\t")
	switch name {
	case "reserved":
		o := r.Reservation()
		if err := codec.ReadStamp(detail, &o); err != nil {
			return sale.Result{Err: damage("order "+string(r.ID), err)}
		}
		return sale.Result{Order: o}
	case "replay":
		found := g.readOrder(r.ID, detail)
		if found.Damage != nil {
			return sale.Result{Err: found.Damage}
		}
		return r.Replay(found.Order)
	default:
		return sale.Result{Err: refusal(sale.Code(name), detail)}
	}
}

// refusal words one of the script's refusals.
func refusal(code sale.Code, detail string) error {
	e := &sale.Error{Code: code}
	switch code {
	case sale.SaleNotFound:
		return sale.ErrSaleNotFound
	case sale.ItemNotFound:
		return sale.ErrItemNotFound
	case sale.SaleEnded:
		return sale.ErrSaleEnded
	case sale.SaleNotStarted:
		e.Detail = "the sale has not started"
	case sale.SalePaused:
		e.Detail = "the sale is paused"
		if detail == "item" {
			e.Detail = "this item is paused"
		}
	case sale.Forbidden:
		e.Detail = "this buyer may not order in this sale"
	case sale.PriceChanged:
		e.Detail = "price_minor is now " + detail + ", which is not expected_price_minor"
	case sale.LimitReached:
		e.Detail = "the order would take the buyer past the " + detail + "'s limit_per_buyer"
		if detail == "spent" {
			e.Detail = "the buyer has too many cancelled, expired or failed orders in this sale"
		}
	case sale.SoldOut:
		e.Availability = sale.Availability(detail)
		e.Detail = shortage(e.Availability)
	default:
		return sale.ErrBusy
	}
	return e
}

func shortage(a sale.Availability) string {
	switch a {
	case sale.InStock:
		return "fewer units are left than the quantity asked for"
	case sale.Held:
		return "none are left now, but unpaid orders may give some back"
	default:
		return "the item is sold out"
	}
}
