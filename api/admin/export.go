package admin

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// export is one kind of CSV file. Each of its rows has a column "status".
type export struct {
	name     string
	header   []string
	statuses []string
	rows     func(sale.Order) [][]string
}

func (a *admin) routeExports() {
	for _, e := range []export{{
		name: "orders", rows: orderRows, statuses: []string{"unpaid", "confirmed", "expired", "cancelled", "failed"},
		header: strings.Fields("id sale buyer sku quantity status reason price_minor total_minor currency version created_at pay_by"),
	}, {
		name: "payments", rows: paymentRows, statuses: []string{"applied", "refund_due", "refunded"},
		header: strings.Fields("order_id sale buyer reference amount_minor currency status reason at"),
	}} {
		op := rest.Operation("export-"+e.name, "GET /v1/sales/{sale}/"+e.name+".csv", "Export all "+e.name)
		op.Parameters = []*huma.Param{
			rest.Param("path", "sale", true, "The sale's slug"),
			rest.Param("query", "status", false, "Only those in this status: "+strings.Join(e.statuses, ", ")),
		}
		a.router.Plain(op, map[string]*huma.MediaType{"text/csv": {}}, map[int]string{http.StatusOK: "The file"},
			func(w http.ResponseWriter, r *http.Request) { a.export(w, r, e) })
	}
}

func orderRows(o sale.Order) [][]string {
	return [][]string{{
		cell(string(o.ID)), cell(o.ID.Sale()), cell(o.Buyer), cell(o.SKU), number(o.Quantity), string(o.Status), string(o.Reason),
		number(o.Price), number(o.Total()), o.Currency, number(o.Version), wire.Time(o.CreatedAt), wire.Time(o.PayBy),
	}}
}

func paymentRows(o sale.Order) [][]string {
	return wire.Each(o.Payments, func(p sale.Payment) []string {
		return []string{
			cell(string(o.ID)), cell(o.ID.Sale()), cell(o.Buyer), cell(p.Reference), number(p.Amount), o.Currency,
			string(p.Status), p.Reason, wire.Time(p.At),
		}
	})
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

// cell keeps a spreadsheet from running a caller's text as a formula. Where the
// list separator is a semicolon, a cell also begins after each of those.
func cell(text string) string {
	parts := strings.Split(text, ";")
	for i, part := range parts {
		start := strings.TrimLeftFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '"' && i > 0 })
		if first, _ := utf8.DecodeRuneInString(start); strings.ContainsRune("=+-@＝＋－＠", first) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func (a *admin) export(w http.ResponseWriter, r *http.Request, e export) {
	slug, status := r.PathValue("sale"), r.URL.Query().Get("status")
	if status != "" && !slices.Contains(e.statuses, status) {
		a.router.Fail(w, sale.Errorf(sale.InvalidRequest, "status must be one of %s", strings.Join(e.statuses, ", ")))
		return
	}
	if !r.ProtoAtLeast(1, 1) {
		a.router.Fail(w, sale.Errorf(sale.InvalidRequest, "an export needs HTTP/1.1, in which one that breaks off shows; in nginx, set proxy_http_version 1.1"))
		return
	}
	if _, err := a.store.Ledger.Sale(r.Context(), slug); err != nil {
		a.router.Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="`+strings.TrimSuffix(slug+"-"+e.name+"-"+status, "-")+`.csv"`)
	_, _ = w.Write([]byte("\ufeff")) // without this mark, Excel does not read UTF-8; a failure shows below
	file, column := csv.NewWriter(w), slices.Index(e.header, "status")
	err := file.WriteAll([][]string{e.header})
	if err == nil {
		err = a.store.Ledger.Scan(r.Context(), slug, func(page []ledger.Recorded) error {
			var rows [][]string
			for _, o := range page {
				rows = append(rows, e.rows(o.Order)...)
			}
			if err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
				return err
			}
			return file.WriteAll(slices.DeleteFunc(rows, func(row []string) bool { return status != "" && row[column] != status }))
		})
	}
	if err != nil {
		a.log.Warn("an export broke off", "sale", slug, "error", err)
		panic(http.ErrAbortHandler) // which cuts the connection, so that no client takes the file for whole
	}
}
