package admin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"doorbuster/api/rest"
	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// routeSaleList adds the list of sales. The list contains the items of every sale and can be very large, so the handler
// sends a few sales at a time.
func (a *admin) routeSaleList() {
	op := rest.Operation("list-sales", "GET /v1/sales", "List the sales, newest first")
	brief := rest.Param("query", "brief", false,
		"If true, each sale is listed without its items or its count of 'queued' orders")
	brief.Schema = &huma.Schema{Type: huma.TypeBoolean}
	op.Parameters = []*huma.Param{brief}
	responses := map[int]string{http.StatusOK: "The sales"}
	a.router.HandleWithResponses(op, rest.Content[wire.Sales](a.router), responses, a.listSales)
}

func (a *admin) listSales(w http.ResponseWriter, r *http.Request) {
	brief, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("brief"), "false"))
	if err != nil {
		a.router.Fail(w, sale.Errorf(sale.InvalidRequest, "brief must be true or false"))
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), timing.Request)
	defer cancel()
	sales, err := a.store.Ledger.Sales(ctx)
	if err != nil {
		a.router.Fail(w, err)
		return
	}
	write := func(w http.ResponseWriter, r *http.Request) {
		switch started, err := a.writeSales(r.Context(), w, sales, brief); {
		case err != nil && started:
			a.log.Warn("the list of sales failed before it was complete", "error", err)
			panic(http.ErrAbortHandler) // makes net/http close the connection, so that the client sees the failure
		case err != nil:
			a.router.Fail(w, err)
		}
	}
	if !brief { // the console needs the brief list, so that list must not wait for slow exports
		write = a.download(write)
	}
	write(w, r)
}

// writeSales writes the JSON of [wire.Sales]. The result "started" is true if a part of the response has been sent.
func (a *admin) writeSales(
	ctx context.Context, w http.ResponseWriter, sales []sale.Sale, brief bool,
) (started bool, err error) {
	const salesAtOnce, pieceBytes = 4, 256 << 10
	w.Header().Set("Content-Type", rest.JSON)
	text, separator := []byte(`{"sales":[`), ""
	for chunk := range slices.Chunk(sales, salesAtOnce) {
		documents, err := a.describeSales(ctx, chunk, brief)
		if err != nil {
			return started, err
		}
		for _, document := range documents {
			text = append(append(text, separator...), document...)
			separator = ","
		}
		if len(text) >= pieceBytes {
			started = true
			if _, err := w.Write(text); err != nil {
				return started, err
			}
			text = nil
		}
	}
	_, err = w.Write(append(text, "]}"...))
	return true, err
}

// describeSales returns the JSON of each sale. A sale that has been deleted in the meantime is left out.
func (a *admin) describeSales(ctx context.Context, sales []sale.Sale, brief bool) ([][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Request)
	defer cancel()
	documents := make([][]byte, len(sales))
	var group errgroup.Group
	for i, s := range sales {
		group.Go(func() (err error) {
			described := summary(s, time.Now())
			if !brief {
				described, err = a.sale(ctx, s.Slug)
			}
			if err == nil {
				documents[i], err = json.Marshal(described)
			}
			if errors.Is(err, sale.ErrSaleNotFound) {
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(documents, func(document []byte) bool { return document == nil }), err
}
