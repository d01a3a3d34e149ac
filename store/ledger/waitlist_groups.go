package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// groupRow is a row of the waiting_groups table. A group is all waiting orders of a sale that ask for the same SKUs and
// quantities. Shape is the key that identifies those SKUs and quantities.
type groupRow struct {
	SaleID      int64  `db:"sale_id"`
	Shape       string `db:"shape"`
	Wanted      []byte `db:"wanted"`
	Orders      int64  `db:"orders"`
	FirstPlace  int64  `db:"first_place"`
	FirstJoined int64  `db:"first_joined"`
}

func (r *groupRow) size() int { return len(r.Wanted) }

func selectGroups(
	ctx context.Context, q sqlx.QueryerContext, s storedSale, clause string, shapes ...sale.Shape,
) (map[sale.Shape]sale.Group, error) {
	var rows []groupRow
	query := `SELECT ` + columnList[groupRow]() + ` FROM waiting_groups WHERE sale_id = ? ` + clause
	if err := sqlx.SelectContext(ctx, q, &rows, query, withStrings(arguments{s.id}, shapes)...); err != nil {
		return nil, fmt.Errorf("reading the groups of the waiting list: %w", err)
	}
	groups := make(map[sale.Shape]sale.Group, len(rows))
	for _, row := range rows {
		lines, err := codec.ReadLines(row.Wanted)
		if err != nil {
			return nil, codec.Unreadable(fmt.Sprintf("waiting list group %s of %s", row.Shape, s.Slug), err)
		}
		first := sale.Priority{Place: row.FirstPlace, Joined: row.FirstJoined}
		groups[sale.Shape(row.Shape)] = sale.Group{Lines: lines, Orders: row.Orders, First: first}
	}
	return groups, nil
}

// loadWaitlist reads the parts of the waiting list that the batch needs. The batch's orders, items and pools must
// already be loaded.
func (b *saleBatch) loadWaitlist(ctx context.Context, needs sale.Needs) error {
	if err := b.loadBlocked(ctx, needs.MayBeBlocked(b.set)); err != nil {
		return err
	}
	if !needs.ChecksWaitlist(b.set) {
		return b.loadGroupsByShape(ctx, distinct(needs.Shapes(b.set)))
	}
	if err := b.loadItemsWhere(ctx, `waiting > 0`); err != nil {
		return err
	}
	if !b.set.AnyWanted() && needs.Serve != nil {
		// No waiting order can get units, because the items that buyers are waiting for have no free units. This is the
		// usual case, and returning here avoids reading the waiting list.
		return nil
	}
	if err := b.loadGroups(ctx, ``); err != nil || needs.Serve == nil {
		return err
	}
	return needs.Serve.LoadFronts(b.set, func(shape sale.Shape, limit int) ([]sale.Order, error) {
		return b.loadFront(ctx, *needs.Serve, shape, limit)
	})
}

func (b *saleBatch) loadGroupsByShape(ctx context.Context, shapes []sale.Shape) error {
	for chunk := range slices.Chunk(shapes, maxRows) {
		if err := b.loadGroups(ctx, `AND shape IN `+placeholders(len(chunk)), chunk...); err != nil {
			return err
		}
	}
	// A group is the set of waiting orders that ask for the same SKUs and quantities. When a sale has sale.MaxGroups
	// groups, an order normally cannot start another group. (Some orders, such as small orders, are exempt.) Checking
	// this limit needs the total number of groups. Only some groups were loaded above, so the query below counts the
	// remaining groups.
	//
	// We skip the query if all the requested groups already exist, or if the waiting list is too short to reach the
	// limit.
	if len(b.groups) == len(shapes) || b.sale.Totals.Waiting < sale.MaxGroups/2 {
		return nil
	}
	const query = `SELECT COUNT(*) - ? FROM waiting_groups WHERE sale_id = ?`
	if err := b.tx.GetContext(ctx, &b.set.OtherGroups, query, len(b.groups), b.sale.id); err != nil {
		return fmt.Errorf("counting the groups of the waiting list: %w", err)
	}
	return nil
}

func (b *saleBatch) loadGroups(ctx context.Context, clause string, shapes ...sale.Shape) error {
	groups, err := selectGroups(ctx, b.tx, b.sale, clause, shapes...)
	for shape, group := range groups {
		b.groups[shape] = group
		b.set.Groups[shape] = &group
	}
	return err
}

func (b *saleBatch) writeGroups(ctx context.Context) error {
	var added, changed []groupRow
	var emptied arguments
	for shape, g := range b.set.Groups {
		before, existed := b.groups[shape]
		row := groupRow{
			SaleID:      b.sale.id,
			Shape:       string(shape),
			Orders:      g.Orders,
			FirstPlace:  g.First.Place,
			FirstJoined: g.First.Joined,
		}
		switch {
		case g.Orders == 0:
			emptied = append(emptied, row.Shape)
		case !existed:
			row.Wanted = codec.AppendLines(nil, g.Lines)
			added = append(added, row)
		case g.Orders != before.Orders || g.First != before.First:
			changed = append(changed, row)
		}
	}
	if err := insert(ctx, b.tx, "waiting_groups", added); err != nil {
		return err
	}
	columns := []string{"orders", "first_place", "first_joined"}
	spec := updateSpec{table: "waiting_groups", saleID: b.sale.id, key: "shape", columns: columns}
	if err := update(ctx, b.tx, spec, changed); err != nil {
		return err
	}
	return b.deleteRows(ctx, "waiting_groups", "shape", emptied)
}
