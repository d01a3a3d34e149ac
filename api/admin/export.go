package admin

import (
	"context"
	"encoding/csv"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/api/rest"
	"doorbuster/sale"
	"doorbuster/store"
)

func (a *admin) routeExports() {
	routeExport(a, ordersExport())
	routeExport(a, linesExport())
	routeExport(a, paymentsExport())
	routeExport(a, shipmentsExport())
}

func routeExport[Row any](a *admin, e export[Row]) {
	op := rest.Operation("export-"+e.name, "GET /v1/sales/{sale}/"+e.name+".csv",
		"Export all "+e.name+" of a sale as a CSV file")
	op.Parameters = []*huma.Param{
		rest.Param("path", "sale", true, "The sale's slug"),
		rest.Param("query", "status", false,
			"Export only the rows with this status. Possible values: "+strings.Join(e.statuses, ", ")),
	}
	content := map[string]*huma.MediaType{"text/csv": {}}
	responses := map[int]string{http.StatusOK: "The CSV file, in UTF-8"}
	a.router.HandleWithResponses(op, content, responses, a.download(func(w http.ResponseWriter, r *http.Request) {
		slug, status := r.PathValue("sale"), r.URL.Query().Get("status")
		if err := a.checkExport(r, status, e.statuses); err != nil {
			a.router.Fail(w, err)
			return
		}
		// Finding the columns may take longer than the listener's usual time limit for a response.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(10 * time.Minute))
		e, err := e.forSale(r.Context(), a.store, slug)
		if err != nil {
			a.router.Fail(w, err)
			return
		}
		name := strings.TrimSuffix(slug+"-"+e.name+"-"+status, "-")
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="`+name+`.csv"`)
		if err := e.write(r.Context(), w, a.store, slug, status); err != nil {
			a.log.Warn("a CSV export failed before it was complete", "sale", slug, "error", err)
			// This panic makes net/http close the connection. The client then sees an error, and cannot mistake the
			// partial file for a complete one.
			panic(http.ErrAbortHandler)
		}
	}))
}

// forSale returns the export with all the columns that it has for the given sale.
func (e export[Row]) forSale(ctx context.Context, s *store.Store, slug string) (export[Row], error) {
	if e.complete == nil {
		return e, nil
	}
	return e.complete(ctx, s, slug, e)
}

func (a *admin) checkExport(r *http.Request, status string, statuses []string) error {
	if status != "" && !slices.Contains(statuses, status) {
		return sale.Errorf(sale.InvalidRequest, "status must be one of %s", strings.Join(statuses, ", "))
	}
	if !r.ProtoAtLeast(1, 1) {
		return sale.Errorf(sale.InvalidRequest,
			"exports need HTTP/1.1 or later, because an HTTP/1.0 client cannot detect an incomplete file; "+
				"if you use nginx as a proxy, set proxy_http_version 1.1")
	}
	_, err := a.store.Ledger.Sale(r.Context(), r.PathValue("sale"))
	return err
}

func (e export[Row]) write(ctx context.Context, w http.ResponseWriter, s *store.Store, slug, status string) error {
	// Excel reads a CSV file as UTF-8 only if the file starts with a byte order mark.
	const byteOrderMark = "\ufeff"
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return err
	}
	file := csv.NewWriter(w)
	if err := file.WriteAll([][]string{e.header()}); err != nil {
		return err
	}
	withWaiting := e.name == "payments" || slices.Contains(e.statuses, string(sale.Waiting)) &&
		(status == "" || status == string(sale.Waiting))
	return s.BackOffice.ScanOrders(ctx, slug, withWaiting, func(page []sale.Order) error {
		if err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
			return err
		}
		for _, o := range page {
			if e.check != nil {
				if err := e.check(o); err != nil {
					return err
				}
			}
			for _, record := range e.records(o, status) {
				if err := file.Write(record); err != nil {
					return err
				}
			}
		}
		file.Flush()
		return file.Error()
	})
}
