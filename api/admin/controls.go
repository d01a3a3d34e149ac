package admin

import (
	"context"
	"net/http"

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
	changeSale := rest.Operation("change-sale", "PATCH /v1/sales/{sale}", "Change settings, pause, resume or end")
	rest.Route(a.router, changeSale, a.changeSale)

	addItem := rest.Operation("add-item", "POST /v1/sales/{sale}/items", "Add an item")
	addItem.DefaultStatus = http.StatusCreated
	rest.Route(a.router, addItem, a.addItem)

	changeItem := rest.Operation("change-item", "PATCH /v1/sales/{sale}/items/{sku}", "Change or pause an item")
	rest.Route(a.router, changeItem, a.changeItem)

	changeStock := rest.Operation("change-stock", "POST /v1/sales/{sale}/items/{sku}/stock",
		"Change stock by a difference")
	rest.Route(a.router, changeStock, a.changeStock)
}

type changeSaleInput struct {
	rest.SalePath
	Body wire.SaleChange
}

func (a *admin) changeSale(ctx context.Context, in *changeSaleInput) (*rest.Body[wire.Sale], error) {
	configure, err := in.Body.Configure()
	if err != nil {
		return nil, err
	}
	configure.By = operatorOf(ctx)
	if _, err := a.store.Do(ctx, in.Sale, configure); err != nil {
		return nil, err
	}
	return rest.Answer(a.sale(ctx, in.Sale))
}

type addItemInput struct {
	rest.SalePath
	Body wire.NewItem
}

func (a *admin) addItem(ctx context.Context, in *addItemInput) (*rest.Body[wire.Item], error) {
	return a.onItem(ctx, in.Sale, in.Body.SKU, sale.AddItem{By: operatorOf(ctx), Item: in.Body.Item()})
}

type changeItemInput struct {
	ItemPath
	Body wire.ItemChange
}

func (a *admin) changeItem(ctx context.Context, in *changeItemInput) (*rest.Body[wire.Item], error) {
	return a.onItem(ctx, in.Sale, in.SKU, sale.ChangeItem{
		By:            operatorOf(ctx),
		SKU:           in.SKU,
		Name:          in.Body.Name,
		Price:         in.Body.Price,
		LimitPerBuyer: in.Body.LimitPerBuyer,
		Paused:        in.Body.Paused,
	})
}

type changeStockInput struct {
	ItemPath
	Key  string `header:"Idempotency-Key" required:"true" doc:"New for each change, and the same for each retry of it"`
	Body wire.StockChange
}

func (a *admin) changeStock(ctx context.Context, in *changeStockInput) (*rest.Body[wire.Item], error) {
	adjust := sale.AdjustStock{
		By:          operatorOf(ctx),
		StockChange: sale.StockChange{SKU: in.SKU, Delta: in.Body.Delta},
		Key:         in.Key,
		Note:        in.Body.Note,
	}
	if err := adjust.Check(); err != nil {
		return nil, err
	}
	return a.onItem(ctx, in.Sale, in.SKU, adjust)
}

// onItem runs a command, and answers with the item as it then is.
func (a *admin) onItem(ctx context.Context, slug, sku string, command sale.Command) (*rest.Body[wire.Item], error) {
	if err := sale.CheckName("sku", sku); err != nil {
		return nil, err
	}
	if _, err := a.store.Do(ctx, slug, command); err != nil {
		return nil, err
	}
	return rest.Answer(a.item(ctx, slug, sku))
}

func (a *admin) item(ctx context.Context, slug, sku string) (wire.Item, error) {
	s, err := a.sale(ctx, slug)
	if err != nil {
		return wire.Item{}, err
	}
	for _, item := range s.Items {
		if item.SKU == sku {
			return item, nil
		}
	}
	return wire.Item{}, sale.ErrItemNotFound
}
