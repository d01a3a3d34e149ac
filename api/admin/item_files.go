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

const workbookType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

// ItemFile is the result of parsing an item file. The items are valid only if Faults is empty.
type ItemFile struct {
	Items  []wire.NewItem   `json:"items" doc:"The items in the file. Use them only if the list 'faults' is empty"`
	Faults []salefile.Fault `json:"faults" doc:"The errors that you must fix in the file"`
	Notes  []string         `json:"notes" doc:"Notes about the rows, columns and values that were skipped or adjusted"`
}

// routeItemFiles adds two routes. The console uses both routes when an operator creates a sale. One route returns a
// currency's number of decimal places, and the other route parses an item file. Neither route stores anything.
func (a *admin) routeItemFiles() {
	currency := rest.Operation("get-currency", "GET /v1/currencies/{currency}",
		"Get the number of decimal places that a currency has")
	rest.Route(a.router, currency, getCurrency)

	read := rest.Operation("read-item-file", "POST /v1/item-files", "Read the items from a CSV file or a workbook")
	read.Description = "Returns the file's items, or the errors in the file. This request stores nothing. " +
		"To sell the items, include them in the request that creates a sale. " +
		"The body is a CSV file or an .xlsx workbook of at most 32 MiB. The format is recognised from the content."
	read.Parameters = []*huma.Param{
		rest.Param("query", "currency", true, "The sale's currency, as an ISO 4217 code such as EUR"),
		rest.Param("query", "pool", false,
			"A pool is a stock that several items share. This parameter names one pool that the file's items may use. "+
				"Repeat this parameter for each of the sale's pools"),
		rest.Param("query", "column", false,
			"Selects the file's column for one field of the items. The format is `FIELD=HEADING`. "+
				"For example, `price=Flash price` reads the price from the column with the heading `Flash price`. "+
				"You can repeat this parameter for other fields"),
		rest.Param("query", "skip_incomplete", false,
			"Set this to true to skip the rows that have no SKU, no price or no stock. "+
				"The rows in which the price or the stock is not a number are also skipped"),
	}
	formats := map[string]*huma.MediaType{
		"text/csv":   {Schema: &huma.Schema{Type: huma.TypeString}},
		workbookType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
	}
	read.RequestBody = &huma.RequestBody{Required: true, Content: formats}
	statuses := map[int]string{http.StatusOK: "The items in the file, or the errors that were found in it"}
	a.router.HandleWithResponses(read, rest.Content[ItemFile](a.router), statuses, a.readItemFile)
	a.router.AllowLargeBodies(read.Path)
}

type currencyPath struct {
	Currency string `path:"currency" doc:"An ISO 4217 currency code, such as EUR"`
}

func getCurrency(_ context.Context, in *currencyPath) (*rest.Body[wire.Currency], error) {
	decimals, err := decimalsOf(in.Currency)
	return rest.Respond(wire.Currency{Decimals: decimals}, err)
}

func decimalsOf(currency string) (int, error) {
	decimals, known := money.Decimals(currency)
	if !known || currency != strings.ToUpper(currency) {
		return 0, sale.Errorf(sale.InvalidRequest, "currency must be an ISO 4217 code in upper case, such as EUR")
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

// parseItemFile parses the item file in the request's body. To limit memory use, only one file is parsed at a time, and
// a concurrent request fails with [sale.ErrBusy].
func (a *admin) parseItemFile(w http.ResponseWriter, r *http.Request) (ItemFile, error) {
	query := r.URL.Query()
	currency := query.Get("currency")
	if _, err := decimalsOf(currency); err != nil {
		return ItemFile{}, err
	}
	columns, err := salefile.ParseColumnFlags(query["column"])
	if err != nil {
		return ItemFile{}, sale.Errorf(sale.InvalidRequest, "%s", strings.TrimPrefix(err.Error(), "--"))
	}
	if !a.readingFile.TryAcquire(1) {
		return ItemFile{}, sale.ErrBusy
	}
	defer a.readingFile.Release(1)
	connection := http.NewResponseController(w)
	// Setting a deadline fails only if the connection is already closed, so both errors can be ignored.
	_ = connection.SetReadDeadline(time.Now().Add(time.Minute))
	_ = connection.SetWriteDeadline(time.Now().Add(2 * time.Minute))

	items := salefile.Items{File: "the file", Columns: columns, SkipIncomplete: query.Get("skip_incomplete") == "true"}
	pools := wire.Each(query["pool"], func(name string) wire.NewPool { return wire.NewPool{Name: name} })
	read := salefile.ReadItems(r.Body, items, currency, pools)
	return ItemFile{Items: read.Sale.Items, Faults: read.Faults, Notes: read.Notes}, nil
}
