package admin

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"doorbuster/api/rest"
	"doorbuster/internal/money"
	"doorbuster/internal/salefile"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// ItemFile is what a file of items comes to. They are usable only if there are no faults.
type ItemFile struct {
	Items  []wire.NewItem   `json:"items"`
	Faults []salefile.Fault `json:"faults"`
	Notes  []string         `json:"notes" doc:"What was left out or changed on purpose"`
}

// routeItemFiles adds what a form needs before its sale exists. Neither route stores anything.
func (a *admin) routeItemFiles() {
	currency := rest.Operation("get-currency", "GET /v1/currencies/{currency}", "Get a currency's decimals")
	rest.Route(a.router, currency, getCurrency)

	read := rest.Operation("read-item-file", "POST /v1/item-files", "Read items from a CSV file, and store nothing")
	read.Parameters = []*huma.Param{
		rest.Param("query", "currency", true, "The sale's"),
		rest.Param("query", "pool", false, "The name of one of the sale's pools; give each"),
		rest.Param("query", "column", false, "FIELD=HEADING, which says which column has a field; give each"),
		rest.Param("query", "skip_incomplete", false, "true leaves out the rows without a SKU, a price or a stock"),
	}
	csv := map[string]*huma.MediaType{"text/csv": {Schema: &huma.Schema{Type: huma.TypeString}}}
	read.RequestBody = &huma.RequestBody{Required: true, Content: csv}
	statuses := map[int]string{http.StatusOK: "The items, or the file's faults"}
	a.router.Plain(read, rest.Content[ItemFile](a.router), statuses, a.readItemFile)
	a.router.AllowLargeBodies(read.Path)
}

type currencyPath struct {
	Currency string `path:"currency"`
}

func getCurrency(_ context.Context, in *currencyPath) (*rest.Body[wire.Currency], error) {
	decimals, err := decimalsOf(in.Currency)
	return rest.Answer(wire.Currency{Decimals: decimals}, err)
}

func decimalsOf(currency string) (int, error) {
	decimals, known := money.Decimals(currency)
	if !known || currency != strings.ToUpper(currency) {
		return 0, sale.Errorf(sale.InvalidRequest, "currency must be a code of ISO 4217, such as EUR")
	}
	return decimals, nil
}

func (a *admin) readItemFile(w http.ResponseWriter, r *http.Request) {
	file, err := a.parseItemFile(w, r)
	if err != nil {
		a.router.Fail(w, err)
		return
	}
	body, err := json.Marshal(file)
	if err != nil {
		a.router.Fail(w, err)
		return
	}
	rest.Write(w, http.StatusOK, rest.JSON, body)
}

// parseItemFile reads one file at a time, which bounds the memory.
func (a *admin) parseItemFile(w http.ResponseWriter, r *http.Request) (ItemFile, error) {
	query := r.URL.Query()
	currency := query.Get("currency")
	if _, err := decimalsOf(currency); err != nil {
		return ItemFile{}, err
	}
	columns, err := salefile.ParseChoices(query["column"])
	if err != nil {
		return ItemFile{}, sale.Errorf(sale.InvalidRequest, "%s", strings.TrimPrefix(err.Error(), "--"))
	}
	if !a.readingFile.TryAcquire(1) {
		return ItemFile{}, sale.ErrBusy
	}
	defer a.readingFile.Release(1)
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(time.Minute)) // these fail only on a closed connection
	_ = connection.SetWriteDeadline(time.Now().Add(2 * time.Minute))

	items := salefile.Items{File: "the file", Columns: columns, SkipIncomplete: query.Get("skip_incomplete") == "true"}
	pools := wire.Each(query["pool"], func(name string) wire.NewPool { return wire.NewPool{Name: name} })
	read := salefile.ReadItems(r.Body, items, currency, pools)
	return ItemFile{Items: read.Sale.Items, Faults: read.Faults, Notes: read.Notes}, nil
}
