package ledger

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// ListedSale is a sale from a list of sales. The ledger can read more data about such a sale without looking up its
// slug.
type ListedSale struct {
	sale.Sale
	id int64
}

func (s storedSale) listed() ListedSale { return ListedSale{Sale: s.Sale, id: s.id} }

func idsOf(sales []ListedSale) arguments {
	ids := make(arguments, len(sales))
	for i := range sales {
		ids[i] = sales[i].id
	}
	return ids
}

func (l *Reader) listSales(
	ctx context.Context, q sqlx.QueryerContext, where string, args ...any,
) ([]ListedSale, error) {
	stored, err := l.listStored(ctx, q, where, args...)
	sales := make([]ListedSale, len(stored))
	for i := range stored {
		sales[i] = stored[i].listed()
	}
	return sales, err
}

// ListedSale returns one sale as an entry of a list.
func (l *Reader) ListedSale(ctx context.Context, slug string) (ListedSale, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	return s.listed(), err
}

// SalePage returns up to limit of the sales that match the filter, newest first, starting after the cursor "after". The
// result "next" is the cursor for the next page, or "" at the end of the list. Rehearsals are never listed.
func (l *Reader) SalePage(
	ctx context.Context, filter sale.Filter, after string, limit int,
) (page []ListedSale, next string, err error) {
	list := fmt.Sprint("sales", filter)
	at, err := sale.ParseListCursor(list, after, sale.ListCursor{Number: math.MaxInt32})
	if err != nil {
		return nil, "", err
	}
	now := l.GateNow()
	for before := at.Number; ; {
		ids, err := l.saleCandidates(ctx, filter, before)
		if err != nil {
			return nil, "", err
		}
		for chunk := range slices.Chunk(ids, max(limit+1, 50)) {
			where := `id IN ` + placeholders(len(chunk)) + ` ORDER BY id DESC`
			sales, err := l.listSales(ctx, l.reads, where, withIDs(nil, chunk)...)
			if err != nil {
				return nil, "", err
			}
			for i := range sales {
				if !filter.Matches(&sales[i].Sale, now) {
					continue
				}
				if len(page) == limit {
					return page, sale.ListCursor{Number: page[limit-1].id}.Encode(list), nil
				}
				page = append(page, sales[i])
			}
		}
		if len(ids) < maxCandidates {
			return page, "", nil
		}
		before = ids[len(ids)-1]
	}
}

const maxCandidates = maxRows + 1

// saleCandidates returns the highest IDs below "before" of the sales that may match the filter. Every sale that is not
// archived is a candidate. These sales are read first, so that a sale is found even if it is archived during the call.
func (l *Reader) saleCandidates(ctx context.Context, filter sale.Filter, before int64) (ids []int64, err error) {
	const notArchived = `SELECT id FROM sales /*! FORCE INDEX (by_archived) */
		WHERE archived = 0 AND rehearsal = 0 AND id < ? ORDER BY id DESC LIMIT ?`
	if err := l.reads.SelectContext(ctx, &ids, notArchived, before, maxCandidates); err != nil {
		return nil, fmt.Errorf("listing sales: %w", err)
	}
	if !filter.Allows(sale.Closed) {
		return ids, nil
	}

	var archived []int64
	const search = `SELECT sale_id FROM sale_search
		WHERE sale_id < ? AND INSTR(names, ?) > 0 AND INSTR(metadata, ?) > 0 ORDER BY sale_id DESC LIMIT ?`
	err = l.reads.SelectContext(
		ctx,
		&archived,
		search,
		before,
		filter.Text,
		entryChecksum(filter.Metadata),
		maxCandidates,
	)
	if err != nil {
		return nil, fmt.Errorf("searching the closed sales: %w", err)
	}
	ids = append(ids, archived...)
	slices.Sort(ids)
	ids = slices.Compact(ids)
	slices.Reverse(ids)
	return ids[:min(len(ids), maxCandidates)], nil
}

// entryChecksum returns the text that stands for one entry of a sale's metadata in the table sale_search.
func entryChecksum(entry string) string {
	if entry == "" {
		return ""
	}
	return fmt.Sprintf("%08x,", crc32.ChecksumIEEE([]byte(entry)))
}
