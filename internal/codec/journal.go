package codec

import (
	"slices"

	"doorbuster/sale"
)

func changeFields(m *message, c *sale.Change) {
	text(m, 1, &c.Kind)
	text(m, 2, &c.By)
	text(m, 3, &c.Note)
	nested(m, 4, c.Order.ID != "", &c.Order, completeOrderFields)
	text(m, 5, &c.Reference)
	number(m, 6, &c.Previous)
	optional(m, 7, &c.Settings, settingsFields)
	optional(m, 8, &c.Item, itemFields)
	number(m, 9, &c.Delta)
	text(m, 10, &c.Buyer)
	optional(m, 11, &c.Pool, poolFields)
	flag(m, 12, &c.KeepsMetadata)
	optional(m, 13, &c.Draw, drawFields)
	text(m, 14, &c.Escrow)
	number(m, 15, &c.GateAhead)
	optional(m, 16, &c.Sale, saleFields)
	m.require(hasRequiredData(c))
}

// hasRequiredData reports whether a change has the data for its kind. For example, a change of the kind ItemAdded must
// contain an item.
func hasRequiredData(c *sale.Change) bool {
	switch c.Kind {
	case sale.SaleCreated, sale.SaleChanged:
		return c.Settings != nil
	case sale.ItemAdded, sale.ItemChanged, sale.ItemRemoved:
		return c.Item != nil
	case sale.DrawCommitted, sale.DrawSealed, sale.DrawPlaced, sale.SaleDrawn:
		return c.Draw != nil
	case sale.PoolAdded, sale.PoolRemoved:
		return c.Pool != nil
	case sale.StockChanged:
		return c.Item != nil || c.Pool != nil
	case sale.BuyerBlocked, sale.BuyerUnblocked:
		return c.Buyer != ""
	case sale.SaleClosed, sale.BuyersErased, sale.EventSkipped:
		return true
	default:
		return c.Kind.HasOrder() && c.Order.ID != ""
	}
}

func entryFields(m *message, changes *[]sale.Change) {
	list(m, 1, changes, changeFields)
	m.require(len(*changes) > 0)
}

// AppendChanges appends the encoded body of a journal entry to b.
func AppendChanges(b []byte, changes []sale.Change) []byte {
	return appendRecord(slices.Grow(b, sale.SizeOf(changes)), &changes, entryFields)
}

// ReadChanges decodes the body of a journal entry of the given sale. It accepts the current format version and all
// earlier versions.
func ReadChanges(slug string, record []byte) ([]sale.Change, error) {
	if isVersion1(record) {
		return version1Changes(slug, string(record))
	}
	changes := make([]sale.Change, 0, estimateOrderCount(record))
	if err := readRecord(record, &changes, entryFields); err != nil {
		return nil, err
	}
	return changes, nil
}

// estimateOrderCount estimates how many orders a record contains, so that the caller can preallocate a slice.
func estimateOrderCount(record []byte) int {
	const smallOrder = 80 // the size of a small encoded order, in bytes
	return min(len(record)/smallOrder, 1000)
}
