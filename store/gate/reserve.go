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

// Reserve decides up to [MaxBatch] requests in one round trip, with one run of the
// script for each sale. It returns the answers, and the requests' indexes by sale.
func (g *Gate) Reserve(ctx context.Context, requests []sale.Request, maxQueued int) ([]Reserved, map[string][]int) {
	sales := map[string][]int{}
	for i := range requests {
		slug := requests[i].ID.Sale()
		sales[slug] = append(sales[slug], i)
	}
	calls := make([]call, 0, len(sales))
	for slug, indexes := range sales {
		args := append(make(arguments, 0, 2+3*len(indexes)), maxQueued, sale.MaxSpentOrders)
		for _, i := range indexes {
			r := &requests[i]
			args = append(args, r.ID.Key(), r.Buyer, wish(r))
		}
		calls = append(calls, call{slug: slug, args: args})
	}
	g.runAll(ctx, "reserve.lua", calls)

	answers := make([]Reserved, len(requests))
	for _, c := range calls {
		reply, err := c.reply.StringSlice()
		for n, i := range sales[c.slug] {
			if answers[i].Err = err; err == nil {
				answers[i] = answer(&requests[i], reply, n)
			}
		}
	}
	return answers, sales
}

// wish words the rest of a request. Most of a crowd's are alike, so the script
// reads each only once.
func wish(r *sale.Request) string {
	price := ""
	if r.ExpectedPrice != nil {
		price = strconv.FormatInt(*r.ExpectedPrice, 10)
	}
	return r.SKU + "\t" + strconv.FormatInt(r.Quantity, 10) + "\t" + price + "\t" + flag(r.Backend)
}

// answer reads what the script has said of a sale's request number n.
func answer(r *sale.Request, reply []string, n int) (a Reserved) {
	if a.Phase = Phase(reply[0]); a.Phase != Ready {
		return a
	}
	switch name, detail, _ := strings.Cut(reply[3+n], "\t"); name {
	case "reserved":
		a.Order = sale.Order{
			ID: r.ID, Buyer: r.Buyer, SKU: r.SKU, Quantity: r.Quantity, Price: number(detail), Currency: reply[2],
			Status: sale.Queued, Version: 1, CreatedAt: instant(reply[1]),
		}
	case "replay":
		if a.Order, a.Err = codec.Order(r.ID, detail); a.Err == nil {
			a.Result = r.Replay(a.Order)
		}
	default:
		a.Err = refusal(sale.Code(name), detail)
	}
	return a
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
