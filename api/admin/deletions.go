package admin

import (
	"context"

	"doorbuster/api/rest"
	"doorbuster/sale"
)

func (a *admin) routeDeletions() {
	item := rest.Operation("delete-item", "DELETE /v1/sales/{sale}/items/{sku}",
		"Delete an item that has never had an order")
	rest.Route(a.router, item, a.deleteItem)

	pool := rest.Operation("delete-pool", "DELETE /v1/sales/{sale}/pools/{name}", "Delete a pool that has no items")
	rest.Route(a.router, pool, a.deletePool)

	a.routeErasures()

	deleteSale := rest.Operation("delete-sale", "DELETE /v1/sales/{sale}", "Delete a sale")
	deleteSale.Description = "You can delete a sale that has never had an order. " +
		"To delete a sale that has had orders, set the parameter `confirm` to the sale's slug. " +
		"That sale must already be closed, and must have no outstanding refunds and no undelivered events."
	rest.Route(a.router, rest.WithTimeout(deleteSale, wholeSaleTimeout), a.deleteSale)
}

func (a *admin) deleteItem(ctx context.Context, in *ItemPath) (*struct{}, error) {
	_, err := a.store.Commands.Do(ctx, in.Sale, sale.RemoveItem{By: operatorOf(ctx), SKU: in.SKU})
	return nil, err
}

type poolPath struct {
	rest.SalePath
	Name string `path:"name" doc:"The pool's name"`
}

func (a *admin) deletePool(ctx context.Context, in *poolPath) (*struct{}, error) {
	_, err := a.store.Commands.Do(ctx, in.Sale, sale.RemovePool{By: operatorOf(ctx), Name: in.Name})
	return nil, err
}

type deleteSaleInput struct {
	rest.SalePath
	Confirm string `query:"confirm" doc:"To delete a sale that has had orders, set this to the sale's slug"`
}

func (a *admin) deleteSale(ctx context.Context, in *deleteSaleInput) (*struct{}, error) {
	if in.Confirm != "" && in.Confirm != in.Sale {
		return nil, sale.Errorf(sale.InvalidRequest, "the parameter confirm must be the slug of the sale to delete")
	}
	if err := a.store.BackOffice.Delete(ctx, in.Sale, in.Confirm != ""); err != nil {
		return nil, err
	}
	a.log.Info("deleted a sale", "sale", in.Sale, "by", operatorOf(ctx))
	return nil, nil
}
