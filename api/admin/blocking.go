package admin

import (
	"context"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func (a *admin) routeBlocking() {
	listBlocked := rest.Operation("list-blocked", "GET /v1/sales/{sale}/blocked", "List a sale's blocked buyers")
	rest.Route(a.router, listBlocked, a.listBlocked)

	block := rest.Operation("Block", "PUT /v1/sales/{sale}/blocked/{buyer}", "Block a buyer from ordering in a sale")
	rest.Route(a.router, block, a.setBlocked(true))

	unblock := rest.Operation("Unblock", "DELETE /v1/sales/{sale}/blocked/{buyer}", "Unblock a buyer")
	rest.Route(a.router, unblock, a.setBlocked(false))

	listAll := rest.Operation(
		"list-blocked-everywhere",
		"GET /v1/blocked",
		"List the buyers who are blocked in all sales",
	)
	rest.Route(a.router, listAll, a.listBlockedEverywhere)
	blockAll := rest.Operation("block-everywhere", "PUT /v1/blocked/{buyer}", "Block a buyer in all sales")
	blockAll.Description = "The block applies to all present and future sales, within 2 seconds."
	rest.Route(a.router, rest.WithTimeout(blockAll, time.Minute), a.setBlockedEverywhere(true))
	unblockAll := rest.Operation("unblock-everywhere", "DELETE /v1/blocked/{buyer}", "Remove a block in all sales")
	unblockAll.Description = "If the buyer is also blocked in a single sale, that block stays."
	rest.Route(a.router, rest.WithTimeout(unblockAll, time.Minute), a.setBlockedEverywhere(false))
}

func (a *admin) listBlocked(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Blocked], error) {
	buyers, err := a.store.Ledger.Blocked(ctx, in.Sale)
	return rest.Respond(wire.Blocked{Buyers: buyers}, err)
}

type buyerPath struct {
	rest.SalePath
	Buyer string `path:"buyer" doc:"The buyer's ID in your shop"`
}

func (a *admin) setBlocked(blocked bool) func(context.Context, *buyerPath) (*struct{}, error) {
	return func(ctx context.Context, in *buyerPath) (*struct{}, error) {
		_, err := a.store.Commands.Do(ctx, in.Sale, sale.Block{By: operatorOf(ctx), Buyer: in.Buyer, Blocked: blocked})
		return nil, err
	}
}

func (a *admin) listBlockedEverywhere(ctx context.Context, in *rest.Page) (*rest.Body[wire.Blocked], error) {
	buyers, next, err := a.store.Ledger.BlockedEverywhere(ctx, in.After, in.Limit)
	return rest.Respond(wire.Blocked{Buyers: buyers, Next: next}, err)
}

type anyBuyerPath struct {
	Buyer string `path:"buyer" doc:"The buyer's ID in your shop"`
}

func (a *admin) setBlockedEverywhere(blocked bool) func(context.Context, *anyBuyerPath) (*struct{}, error) {
	return func(ctx context.Context, in *anyBuyerPath) (*struct{}, error) {
		if err := sale.CheckName("buyer", in.Buyer); err != nil {
			return nil, err
		}
		a.log.Info("an operator is changing the list of buyers who are blocked in all sales",
			"by", operatorOf(ctx), "blocked", blocked)
		return nil, a.store.BackOffice.BlockEverywhere(ctx, in.Buyer, blocked)
	}
}
