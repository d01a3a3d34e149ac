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

// VerifiedDraw is a draw that has passed verification. Its result was recomputed from the published data.
type VerifiedDraw struct {
	wire.Draw
	Seed   sale.Seed
	List   sale.DrawList
	Places []int32 // Places[i] is the place that the lot List[i] got in the draw
}

// VerifyDraw downloads a draw and its list of lots. It checks the draw's secret and the list against the published
// hashes, and then recomputes each lot's place in the draw. `address` can be the URL of the draw, of the list, or of
// the sale page. No API key is needed.
func VerifyDraw(ctx context.Context, address string) (VerifiedDraw, error) {
	address = strings.TrimSuffix(strings.TrimSuffix(address, "/"), "/draw/list")
	// Remove "/draw" from the end, to get the URL of the sale. Do not change /v1/sales/draw, because that is the URL of
	// a sale with the slug "draw".
	if !strings.HasSuffix(address, "/v1/sales/draw") {
		address = strings.TrimSuffix(address, "/draw")
	}
	page := Client{URL: address}
	draw, err := Get[wire.Draw](ctx, page, "/draw")
	if err != nil {
		return VerifiedDraw{}, err
	}
	if draw.Secret == "" {
		const detail = "the draw has not been made yet; it is scheduled for %.40q, " +
			"and its commitment (the hash of its secret) is %.80q"
		return VerifiedDraw{}, fmt.Errorf(detail, draw.DrawAt, draw.Commitment)
	}
	text, err := page.readList(ctx)
	if err != nil {
		return VerifiedDraw{}, err
	}
	published := sale.Draw{
		Commitment: draw.Commitment,
		Secret:     draw.Secret,
		ListHash:   draw.ListHash,
		Lots:       wire.Or(draw.Lots, -1),
	}
	list, seed, err := published.Verify(text)
	if err != nil {
		return VerifiedDraw{}, fmt.Errorf("the draw failed verification: %w", err)
	}
	return VerifiedDraw{Draw: draw, Seed: seed, List: list, Places: list.Places(seed)}, nil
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
		return nil, fmt.Errorf("the download of the draw's list was interrupted (%w): %w", ErrUnreachable, err)
	}
	if len(text) > sale.MaxListBytes {
		return nil, errors.New("the draw failed verification: its list of lots is larger than the allowed maximum")
	}
	return text, nil
}
