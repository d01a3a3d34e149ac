package admin

import (
	"context"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func (a *admin) routeDeletions() {
	item := rest.Operation("delete-item", "DELETE /v1/sales/{sale}/items/{sku}", "Remove an item that has had no order")
	rest.Route(a.router, item, a.deleteItem)

	pool := rest.Operation("delete-pool", "DELETE /v1/sales/{sale}/pools/{name}", "Remove a pool that has no items")
	rest.Route(a.router, pool, a.deletePool)

	buyer := rest.Operation("erase-buyer", "DELETE /v1/buyers/{buyer}", "Erase a buyer from every closed sale")
	rest.Route(a.router, rest.Slow(buyer, wholeSaleTimeout), a.eraseBuyer)

	deleteSale := rest.Operation("delete-sale", "DELETE /v1/sales/{sale}", "Delete a sale")
	deleteSale.Description = "One that has had orders must be closed, with no refund due and no event undelivered."
	rest.Route(a.router, rest.Slow(deleteSale, wholeSaleTimeout), a.deleteSale)
}

func (a *admin) deleteItem(ctx context.Context, in *ItemPath) (*struct{}, error) {
	_, err := a.store.Commands.Do(ctx, in.Sale, sale.RemoveItem{By: operatorOf(ctx), SKU: in.SKU})
	return nil, err
}

type poolPath struct {
	rest.SalePath
	Name string `path:"name"`
}

func (a *admin) deletePool(ctx context.Context, in *poolPath) (*struct{}, error) {
	_, err := a.store.Commands.Do(ctx, in.Sale, sale.RemovePool{By: operatorOf(ctx), Name: in.Name})
	return nil, err
}

type deleteSaleInput struct {
	rest.SalePath
	Confirm string `query:"confirm" doc:"The slug again, for a sale that has had orders"`
}

func (a *admin) deleteSale(ctx context.Context, in *deleteSaleInput) (*struct{}, error) {
	if in.Confirm != "" && in.Confirm != in.Sale {
		return nil, sale.Errorf(sale.InvalidRequest, "confirm must be the sale's slug")
	}
	if err := a.store.BackOffice.Delete(ctx, in.Sale, in.Confirm != ""); err != nil {
		return nil, err
	}
	a.log.Info("deleted a sale", "sale", in.Sale, "by", operatorOf(ctx))
	return nil, nil
}

type eraseBuyerInput struct {
	Buyer string `path:"buyer"`
}

func (a *admin) eraseBuyer(ctx context.Context, in *eraseBuyerInput) (*rest.Body[wire.Erased], error) {
	if err := sale.CheckName("buyer", in.Buyer); err != nil {
		return nil, err
	}
	orders, err := a.store.BackOffice.EraseBuyer(ctx, in.Buyer)
	if err != nil {
		return nil, err
	}
	a.log.Info("erased a buyer", "orders", orders, "by", operatorOf(ctx))
	return rest.Answer(wire.Erased{Orders: orders}, nil)
}
