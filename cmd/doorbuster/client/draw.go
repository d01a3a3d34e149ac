package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Drawn is a draw that has been checked and worked out from what is published.
type Drawn struct {
	wire.Draw
	Seed   sale.Seed
	List   sale.DrawList
	Places []int32 // of the list's entrants
}

// VerifyDraw takes the URL of a sale's draw, of its list, or of the sale's page. It needs no key.
func VerifyDraw(ctx context.Context, address string) (Drawn, error) {
	address = strings.TrimSuffix(strings.TrimSuffix(address, "/"), "/draw/list")
	if !strings.HasSuffix(address, "/v1/sales/draw") { // which is the page of a sale with that slug
		address = strings.TrimSuffix(address, "/draw")
	}
	page := Client{URL: address}
	draw, err := Get[wire.Draw](ctx, page, "/draw")
	if err != nil {
		return Drawn{}, err
	}
	if draw.Secret == "" {
		const detail = "the draw has not been made; it is set for %.40q, with the commitment %.80q"
		return Drawn{}, fmt.Errorf(detail, draw.DrawAt, draw.Commitment)
	}
	text, err := page.readList(ctx)
	if err != nil {
		return Drawn{}, err
	}
	published := sale.Draw{
		Commitment: draw.Commitment,
		Secret:     draw.Secret,
		ListHash:   draw.ListHash,
		Lots:       wire.Or(draw.Lots, -1),
	}
	list, seed, err := published.Open(text)
	if err != nil {
		return Drawn{}, fmt.Errorf("the draw is not sound: %w", err)
	}
	return Drawn{Draw: draw, Seed: seed, List: list, Places: list.Places(seed)}, nil
}

func (c Client) readList(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := c.Open(ctx, Request{Method: http.MethodGet, Path: "/draw/list"})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, int64(sale.MaxListBytes)+1))
	if err != nil {
		return nil, fmt.Errorf("the list broke off, with %w for the rest: %w", ErrUnreachable, err)
	}
	if len(text) > sale.MaxListBytes {
		return nil, errors.New("the draw is not sound: its list is longer than any can be")
	}
	return text, nil
}
