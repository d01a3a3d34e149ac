package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"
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
	calls, cancel := d.contextFor(ctx, auth.Caller{}, slug)
	defer cancel()
	s, err := d.store.Queries.PublicSale(calls, slug)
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
		rest.AllowCaching(&ctx.Response.Header, cacheForASecond)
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
	calls, cancel := withDeadline(ctx)
	defer cancel()
	// If the download fails, a cache must not store the incomplete list. An HTTP/1.0 client, such as nginx with its
	// default settings, can detect that failure only if it knows the length.
	length := rest.UnknownLength
	if !ctx.Request.Header.IsHTTP11() {
		calls = context.Background() // reading all parts of a very long list may take longer than the deadline allows
		if length, err = d.listLength(calls, s); err != nil {
			return err
		}
	}
	part := -1
	err = d.router.Stream(calls, ctx, rest.PlainText, length, func(calls context.Context) (rest.Piece, error) {
		part++
		if err := ctx.Conn().SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
			return rest.Piece{}, err
		}
		return d.listPart(calls, s, part)
	})
	if err == nil && !s.HiddenFromPublic(time.Now()) {
		rest.AllowCaching(&ctx.Response.Header, "public, max-age=3600")
	}
	return err
}

// listPart returns one part of a draw's list of lots. All downloads that are sending this part share one copy of it.
func (d *Door) listPart(ctx context.Context, s sale.Sale, part int) (rest.Piece, error) {
	key := query.ListPart{Sale: s.Slug, Hash: s.Draw.ListHash, Part: part}
	if shared := d.listParts.Find(key); shared != nil {
		return shared.Piece(), nil
	}
	text, err := d.store.Queries.ListPart(ctx, key)
	if err != nil {
		return rest.Piece{}, err
	}
	return d.listParts.FindOrAdd(key, func() *rest.Shared { return rest.NewShared([]byte(text)) }).Piece(), nil
}

// listLength reads a draw's whole list of lots, and returns the list's size in bytes.
func (d *Door) listLength(ctx context.Context, s sale.Sale) (length int, err error) {
	for part := 0; ; part++ {
		piece, err := d.listPart(ctx, s, part)
		if err != nil || piece.Len() == 0 {
			return length, err
		}
		length += piece.Len()
	}
}
