package admin

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// ItemPath is the input of a route under one item.
type ItemPath struct {
	rest.SalePath
	SKU string `path:"sku"`
}

func (a *admin) routeControls() {
	rest.Route(a.router, rest.Operation("change-sale", "PATCH /v1/sales/{sale}", "Change settings, pause, resume or end"), a.changeSale)
	add := rest.Operation("add-item", "POST /v1/sales/{sale}/items", "Add an item")
	add.DefaultStatus = http.StatusCreated
	rest.Route(a.router, add, a.addItem)
	rest.Route(a.router, rest.Operation("change-item", "PATCH /v1/sales/{sale}/items/{sku}", "Change or pause an item"), a.changeItem)
	rest.Route(a.router, rest.Operation("change-stock", "POST /v1/sales/{sale}/items/{sku}/stock", "Change stock by a difference"), a.changeStock)
}

func (a *admin) changeSale(ctx context.Context, in *struct {
	rest.SalePath
	Body wire.SaleChange
},
) (*rest.Body[wire.Sale], error) {
	configure, err := in.Body.Configure()
	if configure.By = operatorOf(ctx); err == nil {
		_, err = a.store.Do(ctx, in.Sale, configure)
	}
	if err != nil {
		return nil, err
	}
	return rest.Answer(a.sale(ctx, in.Sale))
}

func (a *admin) addItem(ctx context.Context, in *struct {
	rest.SalePath
	Body wire.NewItem
},
) (*rest.Body[wire.Item], error) {
	return a.onItem(ctx, ItemPath{in.SalePath, in.Body.SKU}, sale.AddItem{By: operatorOf(ctx), Item: in.Body.Item()})
}

func (a *admin) changeItem(ctx context.Context, in *struct {
	ItemPath
	Body wire.ItemChange
},
) (*rest.Body[wire.Item], error) {
	c := in.Body
	return a.onItem(ctx, in.ItemPath, sale.ChangeItem{
		By: operatorOf(ctx), SKU: in.SKU, Name: c.Name, Price: c.Price, LimitPerBuyer: c.LimitPerBuyer, Paused: c.Paused,
	})
}

func (a *admin) changeStock(ctx context.Context, in *struct {
	ItemPath
	Key  string `header:"Idempotency-Key" required:"true" doc:"New for each change, and the same for each retry of it"`
	Body wire.StockChange
},
) (*rest.Body[wire.Item], error) {
	adjust := sale.AdjustStock{
		By: operatorOf(ctx), StockChange: sale.StockChange{SKU: in.SKU, Delta: in.Body.Delta}, Key: in.Key, Note: in.Body.Note,
	}
	if err := adjust.Check(); err != nil {
		return nil, err
	}
	return a.onItem(ctx, in.ItemPath, adjust)
}

// onItem runs a command, and answers with the item as it then is.
func (a *admin) onItem(ctx context.Context, path ItemPath, command sale.Command) (*rest.Body[wire.Item], error) {
	if err := sale.CheckName("sku", path.SKU); err != nil {
		return nil, err
	}
	if _, err := a.store.Do(ctx, path.Sale, command); err != nil {
		return nil, err
	}
	return rest.Answer(a.item(ctx, path))
}

func (a *admin) item(ctx context.Context, path ItemPath) (wire.Item, error) {
	s, err := a.sale(ctx, path.Sale)
	if i := slices.IndexFunc(s.Items, func(i wire.Item) bool { return i.SKU == path.SKU }); i >= 0 {
		return s.Items[i], err
	}
	return wire.Item{}, cmp.Or[error](err, sale.ErrItemNotFound)
}
