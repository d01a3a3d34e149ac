package admin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
)

// maxMetadataColumns limits the width of the file, because buyers may be allowed to choose metadata keys.
const maxMetadataColumns = 200

type shipmentRow struct {
	lineRow
	metadata map[string]string
}

// shipmentsExport returns the file for the warehouse. The file has a row for each line of a confirmed order.
func shipmentsExport() export[shipmentRow] {
	return export[shipmentRow]{
		name: "shipments",
		rows: func(o sale.Order) []shipmentRow {
			if o.Status != sale.Confirmed {
				return nil
			}
			metadata := o.Metadata.Values()
			return wire.Each(o.Lines, func(l sale.Line) shipmentRow { return shipmentRow{lineRow{l, o}, metadata} })
		},
		status:   func(shipmentRow) string { return string(sale.Confirmed) },
		statuses: []string{string(sale.Confirmed)},
		complete: addShipmentColumns,
	}
}

func addShipmentColumns(
	ctx context.Context, s *store.Store, slug string, e export[shipmentRow],
) (export[shipmentRow], error) {
	catalogue, err := s.Ledger.Catalogue(ctx, slug)
	if err != nil {
		return e, err
	}
	names := map[string]string{}
	for _, item := range catalogue.Items {
		names[item.SKU] = item.Name
	}
	e.columns = []column[shipmentRow]{
		{"order_id", func(r shipmentRow) string { return textCell(string(r.order.ID)) }},
		{"buyer", func(r shipmentRow) string { return textCell(r.order.Buyer) }},
		{"sku", func(r shipmentRow) string { return textCell(r.SKU) }},
		{"item_name", func(r shipmentRow) string { return textCell(cmp.Or(names[r.SKU], r.SKU)) }},
		{"quantity", func(r shipmentRow) string { return numberCell(r.Quantity) }},
	}
	keys, err := metadataKeys(ctx, s, catalogue.Sale)
	for _, key := range keys {
		heading := textCell(key)
		for slices.Contains(e.header(), heading) {
			heading = "metadata_" + heading
		}
		cell := func(r shipmentRow) string { return textCell(r.metadata[key]) }
		e.columns = append(e.columns, column[shipmentRow]{heading, cell})
	}
	e.check = func(o sale.Order) error {
		if len(newKeys(o, keys)) > 0 {
			return errors.New("an order got a new metadata key during the export, so the export must be repeated")
		}
		return nil
	}
	return e, err
}

// metadataKeys returns the metadata keys of the sale's confirmed orders. If the shop ships the sale's orders, the list
// starts with all parts of an address. So the warehouse gets the same columns in every file.
func metadataKeys(ctx context.Context, s *store.Store, of sale.Sale) (keys []string, err error) {
	if of.Shop.ShipTo != "" {
		keys = sale.ShippingKeys()
	}
	fixed := len(keys)
	err = s.BackOffice.ScanOrders(ctx, of.Slug, false, func(page []sale.Order) error {
		for _, o := range page {
			if keys = append(keys, newKeys(o, keys)...); len(keys) > maxMetadataColumns {
				const detail = "the confirmed orders have more than %d metadata keys; export lines.csv instead"
				return sale.Errorf(sale.InvalidRequest, detail, maxMetadataColumns)
			}
		}
		return nil
	})
	slices.Sort(keys[fixed:])
	return keys, err
}

// newKeys returns the metadata keys of a confirmed order that are not in the list of known keys.
func newKeys(o sale.Order, known []string) []string {
	if o.Status != sale.Confirmed {
		return nil
	}
	isKnown := func(key string) bool { return slices.Contains(known, key) }
	return slices.DeleteFunc(slices.Collect(maps.Keys(o.Metadata.Values())), isKnown)
}
