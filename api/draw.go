package api

import (
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

var (
	errNoDraw   = &sale.Error{Code: sale.DrawNotFound, Detail: "the sale has no draw"}
	errNotDrawn = &sale.Error{Code: sale.NotDrawn, Detail: "the draw has not been made, so it has no list yet"}
)

// routeDraw publishes all that anyone needs to check a draw.
func (d *Door) routeDraw() {
	slug := []*huma.Param{rest.Param("path", "sale", true, "The sale's slug")}

	draw := rest.Public(rest.Operation("get-draw", "GET /v1/sales/{sale}/draw", "Get a sale's draw"))
	draw.Parameters = slug
	d.router.Plain(draw, rest.Content[wire.Draw](d.router), map[int]string{http.StatusOK: "The draw"}, d.getDraw)

	list := rest.Public(rest.Operation("get-draw-list", "GET /v1/sales/{sale}/draw/list", "Get a draw's list"))
	list.Parameters = slug
	text := map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}
	d.router.Plain(list, text, map[int]string{http.StatusOK: "A lot and its chances on each line, sorted"}, d.getList)
}

// saleWithDraw returns the sale that a request names, if its caller may see it and it has a draw.
func (d *Door) saleWithDraw(w http.ResponseWriter, r *http.Request) (sale.Sale, error) {
	openToAnyOrigin(w.Header())
	s, err := d.store.PublicSale(batched(), r.PathValue("sale"))
	now := time.Now()
	switch {
	case err != nil:
		return s, err
	case s.Concealed(now) && !d.maySeeConcealed(r, earlyScope(s, now)):
		return s, sale.ErrSaleNotFound
	case !s.HasDraw():
		return s, errNoDraw
	}
	return s, nil
}

func (d *Door) getDraw(w http.ResponseWriter, r *http.Request) {
	s, err := d.saleWithDraw(w, r)
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	body, err := json.Marshal(wire.DrawOf(s))
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	if !s.Concealed(time.Now()) {
		w.Header()["Cache-Control"] = cacheForASecond
	}
	rest.Write(w, http.StatusOK, rest.JSON, body)
}

// getList sends the list a part at a time, so that a door holds little of it however many ask.
func (d *Door) getList(w http.ResponseWriter, r *http.Request) {
	s, err := d.saleWithDraw(w, r)
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	if !s.Draw.Sealed() {
		d.router.Fail(w, errNotDrawn)
		return
	}
	part, err := d.store.ListPart(batched(), s, 0)
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if !s.Concealed(time.Now()) {
		w.Header().Set("Cache-Control", "public, max-age=3600")
	}
	for next := 1; part != ""; next++ {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute)) // the write fails too
		if _, err := io.WriteString(w, part); err != nil {
			return
		}
		if part, err = d.store.ListPart(batched(), s, next); err != nil {
			panic(http.ErrAbortHandler) // which cuts the connection, so that no CDN keeps half a list
		}
	}
}
