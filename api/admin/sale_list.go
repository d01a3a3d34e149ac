package admin

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/api/rest"
	"doorbuster/api/salelist"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// routeSaleList adds the list of sales. The list contains the items of every sale and can be very large, so the handler
// sends it in pieces.
func (a *admin) routeSaleList() {
	op := rest.Operation("list-sales", "GET /v1/sales", "List the sales, newest first")
	brief := rest.Param("query", "brief", false,
		"If true, each sale is listed without its items, pools and gate, and with 'queued' set to 0")
	brief.Schema = &huma.Schema{Type: huma.TypeBoolean}
	op.Parameters = append(salelist.Parameters(), brief)
	responses := map[int]string{http.StatusOK: "The sales"}
	a.router.HandleWithResponses(op, rest.Content[wire.Sales](a.router), responses, a.listSales)
}

func (a *admin) listSales(w http.ResponseWriter, r *http.Request) {
	brief, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("brief"), "false"))
	if err != nil {
		a.router.Fail(w, sale.Errorf(sale.InvalidRequest, "brief must be true or false"))
		return
	}
	describe := a.describeFully
	if brief {
		describe = a.describeBriefly
	}
	list, err := salelist.Parse(a.store.Ledger, r.URL.Query().Get, describe)
	if err != nil {
		a.router.Fail(w, err)
		return
	}
	write := func(w http.ResponseWriter, r *http.Request) { a.writeSales(r.Context(), w, list) }
	if !brief { // the console needs the brief list, so that list must not wait for slow exports
		write = a.download(write)
	}
	write(w, r)
}

func (a *admin) writeSales(ctx context.Context, w http.ResponseWriter, list *salelist.List) {
	for started := false; !list.Finished(); started = true {
		var piece []byte
		err := a.router.RunLarge(ctx, func() (err error) {
			piece, err = list.Next(ctx)
			return err
		})
		if err != nil && !started {
			a.router.Fail(w, err)
			return
		}
		if err == nil {
			w.Header().Set("Content-Type", rest.JSON)
			_, err = w.Write(piece)
		}
		if err != nil {
			a.log.Warn("the list of sales failed before it was complete", "error", err)
			panic(http.ErrAbortHandler) // makes net/http close the connection, so that the client sees the failure
		}
	}
}

func (a *admin) describeBriefly(_ context.Context, sales []salelist.Sale) ([][]byte, error) {
	now := a.store.Queries.Now()
	return salelist.EncodeEach(sales, func(s salelist.Sale) wire.Sale { return summary(s.Sale, now) })
}

func (a *admin) describeFully(ctx context.Context, sales []salelist.Sale) ([][]byte, error) {
	overviews, err := a.store.Queries.Overviews(ctx, sales)
	if err != nil {
		return nil, err
	}
	return salelist.EncodeEach(overviews, saleOf)
}
