package admin

import (
	"context"
	"net/http"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func (a *admin) routePools() {
	add := rest.Operation("add-pool", "POST /v1/sales/{sale}/pools", "Add a pool (a stock that items can share)")
	add.DefaultStatus = http.StatusCreated
	rest.Route(a.router, add, a.addPool)

	changeStock := rest.Operation("change-pool-stock", "POST /v1/sales/{sale}/pools/{name}/stock",
		"Add units to a pool's stock, or remove units from it")
	rest.Route(a.router, changeStock, a.changePoolStock)

	setStock := rest.Operation("set-pool-stock", "PUT /v1/sales/{sale}/pools/{name}/stock",
		"Set a pool's stock to a number")
	setStock.Description = shortfallDescription
	rest.Route(a.router, rest.WithTimeout(setStock, setStockTimeout), a.setPoolStock)
}

type addPoolInput struct {
	rest.SalePath
	Body wire.NewPool
}

func (a *admin) addPool(ctx context.Context, in *addPoolInput) (*rest.Body[wire.Pool], error) {
	add := sale.AddPool{By: operatorOf(ctx), Pool: sale.Pool(in.Body)}
	if _, err := a.store.Commands.Do(ctx, in.Sale, add); err != nil {
		return nil, err
	}
	return rest.Respond(a.pool(ctx, in.Sale, in.Body.Name))
}

type changePoolStockInput struct {
	rest.SalePath
	Name string `path:"name" doc:"The pool's name"`
	StockChangeInput
}

func (a *admin) changePoolStock(ctx context.Context, in *changePoolStockInput) (*rest.Body[wire.Pool], error) {
	if err := a.adjustStockOf(ctx, in.Sale, sale.StockChange{Pool: in.Name}, in.StockChangeInput); err != nil {
		return nil, err
	}
	return rest.Respond(a.pool(ctx, in.Sale, in.Name))
}

type setPoolStockInput struct {
	rest.SalePath
	Name string `path:"name" doc:"The pool's name"`
	Body wire.NewStock
}

func (a *admin) setPoolStock(ctx context.Context, in *setPoolStockInput) (*rest.Body[wire.Pool], error) {
	if err := a.setStockOf(ctx, in.Sale, sale.StockName{Pool: in.Name}, in.Body); err != nil {
		return nil, err
	}
	return rest.Respond(a.pool(ctx, in.Sale, in.Name))
}

func (a *admin) pool(ctx context.Context, slug, name string) (wire.Pool, error) {
	s, err := a.sale(ctx, slug)
	if err != nil {
		return wire.Pool{}, err
	}
	for _, pool := range s.Pools {
		if pool.Name == name {
			return pool, nil
		}
	}
	return wire.Pool{}, sale.ErrPoolNotFound
}
