package admin

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// ItemPath contains the path parameters that identify one item of a sale.
type ItemPath struct {
	rest.SalePath
	SKU string `path:"sku" doc:"The item's SKU"`
}

func (a *admin) routeSaleChanges() {
	changeSale := rest.Operation("change-sale", "PATCH /v1/sales/{sale}", "Change, pause, resume or end a sale")
	changeSale.Description = "Changes only the settings that you send. " +
		"To pause the sale, set `paused` to true. To resume the sale, set `paused` to false. " +
		"To end the sale early, set `ends_at` to the current time or an earlier time."
	rest.Route(a.router, changeSale, a.changeSale)

	addItem := rest.Operation("add-item", "POST /v1/sales/{sale}/items", "Add an item")
	addItem.DefaultStatus = http.StatusCreated
	rest.Route(a.router, addItem, a.addItem)

	changeItem := rest.Operation("change-item", "PATCH /v1/sales/{sale}/items/{sku}", "Change or pause an item")
	rest.Route(a.router, changeItem, a.changeItem)

	changeStock := rest.Operation("change-stock", "POST /v1/sales/{sale}/items/{sku}/stock",
		"Add units to an item's stock, or remove units from it")
	rest.Route(a.router, changeStock, a.changeStock)

	setStock := rest.Operation("set-stock", "PUT /v1/sales/{sale}/items/{sku}/stock", "Set an item's stock to a number")
	setStock.Description = shortfallDescription
	rest.Route(a.router, rest.WithTimeout(setStock, setStockTimeout), a.setStock)
}

type changeSaleInput struct {
	rest.SalePath
	Body wire.SaleEdit
}

func (a *admin) changeSale(ctx context.Context, in *changeSaleInput) (*rest.Body[wire.Sale], error) {
	configure, err := in.Body.Configure()
	if err != nil {
		return nil, err
	}
	configure.By = operatorOf(ctx)
	configure.IdentityKey = a.identityKey.ID() // a sale in the shop may get limits that the request does not name
	if _, err := a.identityKeyFor(ctx, configure.Limits); err != nil {
		return nil, err
	}
	if _, err := a.store.Commands.Do(ctx, in.Sale, configure); err != nil {
		return nil, err
	}
	return rest.Respond(a.sale(ctx, in.Sale))
}

type addItemInput struct {
	rest.SalePath
	Body wire.NewItem
}

func (a *admin) addItem(ctx context.Context, in *addItemInput) (*rest.Body[wire.Item], error) {
	item, err := in.Body.Item()
	if err != nil {
		return nil, err
	}
	if _, err := a.store.Commands.Do(ctx, in.Sale, sale.AddItem{By: operatorOf(ctx), Item: item}); err != nil {
		return nil, err
	}
	return rest.Respond(a.item(ctx, in.Sale, item.SKU))
}

type changeItemInput struct {
	ItemPath
	Body wire.ItemEdit
}

func (a *admin) changeItem(ctx context.Context, in *changeItemInput) (*rest.Body[wire.ChangedItem], error) {
	change, err := in.Body.ChangeItem()
	if err := cmp.Or(sale.CheckName("sku", in.SKU), err); err != nil {
		return nil, err
	}
	change.By = operatorOf(ctx)
	change.SKU = in.SKU
	if _, err := a.store.Commands.Do(ctx, in.Sale, change); err != nil {
		return nil, err
	}
	var changed wire.ChangedItem
	changed.Item, err = a.item(ctx, in.Sale, in.SKU)
	if err == nil && change.Price != nil && changed.Unpaid > 0 {
		changed.AtOldPrice, err = a.store.Ledger.CountUnpaidAtOtherPrice(ctx, in.Sale, in.SKU, changed.Price)
	}
	return rest.Respond(changed, err)
}

// StockChangeInput is the input (header and body) of a request to increase or reduce a stock.
//
//nolint:lll // A struct tag cannot be split over several lines.
type StockChangeInput struct {
	Key  string `header:"Idempotency-Key" required:"true" doc:"A text of your choice that identifies this stock change. Use a new key for each change. Send the same key when you retry, so that the change is applied only once."`
	Body wire.StockChange
}

// adjustStockOf adds in.Body.Delta to the stock of an item or a pool. The parameter "subject" names the item or pool.
func (a *admin) adjustStockOf(ctx context.Context, slug string, subject sale.StockChange, in StockChangeInput) error {
	subject.Delta = in.Body.Delta
	adjust := sale.AdjustStock{By: operatorOf(ctx), StockChange: subject, Key: in.Key, Note: in.Body.Note}
	if err := adjust.Check(); err != nil {
		return err
	}
	_, err := a.store.Commands.Do(ctx, slug, adjust)
	return err
}

type changeStockInput struct {
	ItemPath
	StockChangeInput
}

func (a *admin) changeStock(ctx context.Context, in *changeStockInput) (*rest.Body[wire.Item], error) {
	if err := a.adjustStockOf(ctx, in.Sale, sale.StockChange{SKU: in.SKU}, in.StockChangeInput); err != nil {
		return nil, err
	}
	return rest.Respond(a.item(ctx, in.Sale, in.SKU))
}

const shortfallDescription = "The number that you send is the whole stock, including the units held by orders. " +
	"Orders that were already accepted never fail because of this request. " +
	"If orders already hold more units than the number that you send, no further units are sold. " +
	"The field `stock` then shows the number of units held by orders. " +
	"The field `shortfall` is the number of held units minus the number that you sent. " +
	"For example, if orders hold 10 units and you set the stock to 8, `stock` is 10 and `shortfall` is 2. " +
	"When an order releases units, those units first reduce the shortfall. " +
	"Units go on sale again only when no shortfall is left."

// setStockTimeout is the timeout for a request that sets a stock. The timeout is long because the request may first
// have to write all of the sale's accepted orders to the ledger.
const setStockTimeout = time.Minute

// setStockOf sets the stock of an item or a pool.
func (a *admin) setStockOf(ctx context.Context, slug string, name sale.StockName, body wire.NewStock) error {
	set := sale.SetStock{StockName: name, Stock: body.Stock, By: operatorOf(ctx), Note: body.Note}
	if err := set.Check(); err != nil {
		return err
	}
	_, err := a.store.Commands.Do(ctx, slug, set)
	return err
}

type setStockInput struct {
	ItemPath
	Body wire.NewStock
}

func (a *admin) setStock(ctx context.Context, in *setStockInput) (*rest.Body[wire.Item], error) {
	if err := a.setStockOf(ctx, in.Sale, sale.StockName{SKU: in.SKU}, in.Body); err != nil {
		return nil, err
	}
	return rest.Respond(a.item(ctx, in.Sale, in.SKU))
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
