package api

import (
	"io"
	"net"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
)

var (
	errNoDraw   = &sale.Error{Code: sale.DrawNotFound, Detail: "the sale has no draw"}
	errNotDrawn = &sale.Error{Code: sale.NotDrawn, Detail: "the list of buyers is available only after the draw"}
)

// routeDraw adds the public routes with which anyone can check a draw.
func (d *Door) routeDraw() {
	slug := []*huma.Param{rest.Param("path", "sale", true, "The sale's slug")}

	draw := rest.Public(rest.Operation("get-draw", "GET /v1/sales/{sale}/draw",
		"Get the data that is needed to check a sale's draw"))
	draw.Parameters = slug
	draw = rest.WithResponses(draw, rest.Content[wire.Draw](d.router), map[int]string{
		http.StatusOK: "The draw's time, and its commitment (the hash of the secret that decides the result). " +
			"After the draw, the response also contains the secret itself.",
	})
	d.router.Native(draw, d.getDraw)

	list := rest.Public(rest.Operation("get-draw-list", "GET /v1/sales/{sale}/draw/list",
		"Get the anonymous list of the buyers in a draw"))
	list.Parameters = slug
	text := map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}
	list = rest.WithResponses(list, text, map[int]string{
		http.StatusOK: "A sorted list with one line of text for each buyer. " +
			"A line contains the buyer's lot (an anonymous number) and the buyer's number of chances.",
	})
	d.router.Native(list, d.getDrawList)
}

// saleWithDraw returns the sale with the given slug. It fails if the sale is hidden from the caller or has no draw.
func (d *Door) saleWithDraw(ctx *fasthttp.RequestCtx, slug string) (sale.Sale, error) {
	openToAnyOrigin(&ctx.Response.Header)
	s, err := d.store.Queries.PublicSale(batchContext(), slug)
	now := time.Now()
	switch {
	case err != nil:
		return s, err
	case s.HiddenFromPublic(now) && !d.maySeeHidden(bearerOf(ctx), earlyScope(s, now)):
		return s, sale.ErrSaleNotFound
	case !s.HasDraw():
		return s, errNoDraw
	}
	return s, nil
}

func (d *Door) getDraw(ctx *fasthttp.RequestCtx, slug string) error {
	s, err := d.saleWithDraw(ctx, slug)
	if err != nil {
		return err
	}
	body, err := json.Marshal(wire.DrawOf(s))
	if err != nil {
		return err
	}
	if !s.HiddenFromPublic(time.Now()) {
		ctx.Response.Header.Set("Cache-Control", cacheForASecond)
	}
	rest.Send(ctx, http.StatusOK, rest.JSON, body)
	return nil
}

func (d *Door) getDrawList(ctx *fasthttp.RequestCtx, slug string) error {
	s, err := d.saleWithDraw(ctx, slug)
	if err != nil {
		return err
	}
	if !s.Draw.Sealed() {
		return errNotDrawn
	}
	list := &drawList{store: d.store, sale: s, connection: ctx.Conn()}
	// A length of -1 selects chunked encoding. HTTP/1.0 clients, such as nginx with its default settings, do not
	// support chunks, so they need the real length.
	length := -1
	if !ctx.Request.Header.IsHTTP11() {
		if length, err = lengthOf(*list); err != nil {
			return err
		}
	}
	if err := list.fetch(); err != nil {
		return err
	}
	if !s.HiddenFromPublic(time.Now()) {
		ctx.Response.Header.Set("Cache-Control", "public, max-age=3600")
	}
	ctx.SetContentType(rest.PlainText)
	ctx.SetBodyStream(list, length)
	return nil
}

// drawList is an io.Reader for the list of lots in a draw. It loads the list in parts, so memory use stays low even
// with many concurrent downloads. If a part cannot be loaded, the server closes the HTTP connection. A CDN then sees
// that the download failed, and does not cache the incomplete list.
type drawList struct {
	store      *store.Store
	sale       sale.Sale
	connection net.Conn
	next       int
	unread     string
}

func (l *drawList) Read(buffer []byte) (int, error) {
	if l.unread == "" {
		if err := l.fetch(); err != nil {
			return 0, err
		}
	}
	if l.unread == "" {
		return 0, io.EOF
	}
	n := copy(buffer, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// lengthOf reads a draw's whole list of lots, and returns the list's size in bytes. The reader l is passed by value, so
// the caller's reader stays at the start of the list.
func lengthOf(l drawList) (int, error) {
	length, err := io.Copy(io.Discard, &l)
	return int(length), err
}

// The method `fetch` loads the next part of the list. It also sets a one-minute timeout for sending that part.
func (l *drawList) fetch() (err error) {
	if l.unread, err = l.store.Queries.ListPart(batchContext(), l.sale, l.next); err != nil {
		return err
	}
	l.next++
	return l.connection.SetWriteDeadline(time.Now().Add(time.Minute))
}
