package gate

import (
	"context"
	"strings"

	"doorbuster/internal/codec"
	"doorbuster/internal/sale"
)

// MaxBatch bounds the requests or ids in one call.
const MaxBatch = 1000

// Reserve decides a batch of requests for one sale. There are results only if
// the gate is ready.
func (g *Gate) Reserve(ctx context.Context, slug string, requests []sale.Request, maxQueued int) (Phase, []sale.Result, error) {
	args := append(make(arguments, 0, 2+6*len(requests)), maxQueued, sale.MaxSpentOrders)
	for _, r := range requests {
		args = append(args, r.ID.Key(), r.Buyer, r.SKU, r.Quantity, "", flag(r.Backend))
		if r.ExpectedPrice != nil {
			args[len(args)-2] = *r.ExpectedPrice
		}
	}
	reply, err := g.run(ctx, "reserve.lua", slug, args).StringSlice()
	if err != nil {
		return "", nil, err
	}
	if phase := Phase(reply[0]); phase != Ready {
		return phase, nil, nil
	}
	now, currency := instant(reply[1]), reply[2]
	results := make([]sale.Result, len(requests))
	for i, r := range requests {
		switch name, detail, _ := strings.Cut(reply[3+i], "\t"); name {
		case "reserved":
			results[i].Order = sale.Order{
				ID: r.ID, Buyer: r.Buyer, SKU: r.SKU, Quantity: r.Quantity, Price: number(detail), Currency: currency,
				Status: sale.Queued, Version: 1, CreatedAt: now,
			}
		case "replay":
			o, err := codec.Order(r.ID, detail)
			if err != nil {
				return "", nil, err
			}
			results[i] = r.Replay(o)
		default:
			results[i].Err = refusal(sale.Code(name), detail)
		}
	}
	return Ready, results, nil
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
