package codec

import "doorbuster/sale"

// settingsFields lists the stored fields of a sale's settings. Add any new setting at the end of the list. The new
// setting is then stored in the sale's row, in journal entries and in the cache.
func settingsFields(m *message, s *sale.Settings) {
	text(m, 1, &s.Slug)
	text(m, 2, &s.Title)
	text(m, 3, &s.Currency)
	instant(m, 4, &s.StartsAt)
	instant(m, 5, &s.EndsAt)
	number(m, 6, &s.LimitPerBuyer)
	number(m, 7, &s.PaymentWindow)
	number(m, 8, &s.PaymentGrace)
	flag(m, 9, &s.ShowStock)
	flag(m, 10, &s.Hidden)
	flag(m, 11, &s.Paused)
	flag(m, 12, &s.Restored)
	flag(m, 13, &s.Rehearsal)
	number(m, 14, &s.MaxLines)
	flag(m, 15, &s.BuyerMetadata)
	flag(m, 16, &s.WaitingList)
	instant(m, 17, &s.DrawAt)
	instant(m, 18, &s.EarlyStartsAt)
	text(m, 19, &s.EarlyScope)
	text(m, 20, &s.Description)
	text(m, 21, &s.ImageURL)
	text(m, 22, &s.Metadata)
	flag(m, 23, &s.Listed)
	for i := range s.Limits {
		nested(m, 24, s.Limits[i].By != "", &s.Limits[i], limitFields)
	}
	text(m, 25, &s.IdentityKey)
	flag(m, 26, &s.Shop.Enabled)
	text(m, 27, &s.Shop.ShipTo)
	number(m, 28, &s.Shop.Shipping)
	m.require(s.Slug != "" && s.Currency != "" && (!m.reading || isJSONObject(s.Metadata)))
}

func limitFields(m *message, l *sale.Limit) {
	text(m, 1, &l.By)
	text(m, 2, &l.Series)
	number(m, 3, &l.Units)
	flag(m, 4, &l.Required)
	m.require(l.By != "")
}

// AppendSettings appends a sale's encoded settings to b.
func AppendSettings(b []byte, s sale.Settings) []byte { return appendRecord(b, &s, settingsFields) }

// ReadSettings decodes a sale's settings. It accepts the current format version and all earlier versions.
func ReadSettings(record []byte) (s sale.Settings, err error) {
	if isVersion1(record) {
		return version1Settings(string(record))
	}
	err = readRecord(record, &s, settingsFields)
	return s, err
}

func itemFields(m *message, i *sale.Item) {
	text(m, 1, &i.SKU)
	text(m, 2, &i.Name)
	number(m, 3, &i.Price)
	number(m, 4, &i.Stock)
	number(m, 5, &i.LimitPerBuyer)
	flag(m, 6, &i.Paused)
	text(m, 7, &i.Pools)
	text(m, 8, &i.ImageURL)
	number(m, 9, &i.RegularPrice)
	text(m, 10, &i.Metadata)
	m.require(i.SKU != "")
}

func poolFields(m *message, p *sale.Pool) {
	text(m, 1, &p.Name)
	number(m, 2, &p.Stock)
	m.require(p.Name != "")
}

func stockedPoolFields(m *message, p *sale.StockedPool) {
	nested(m, 1, true, &p.Pool, poolFields)
	number(m, 2, &p.Rank)
	number(m, 3, &p.Unpaid)
	number(m, 4, &p.Confirmed)
	number(m, 5, &p.Waiting)
}

func stockedItemFields(m *message, s *sale.StockedItem) {
	nested(m, 1, true, &s.Item, itemFields)
	number(m, 2, &s.Rank)
	number(m, 3, &s.Unpaid)
	number(m, 4, &s.Confirmed)
	flag(m, 5, &s.Ordered)
	number(m, 6, &s.Waiting)
}

func totalsFields(m *message, t *sale.Totals) {
	number(m, 1, &t.Unpaid)
	number(m, 2, &t.Confirmed)
	number(m, 3, &t.Expired)
	number(m, 4, &t.Cancelled)
	number(m, 5, &t.Failed)
	sum(m, 6, &t.ConfirmedMinor)
	sum(m, 7, &t.TakingsMinor)
	sum(m, 8, &t.RefundDueMinor)
	sum(m, 9, &t.RefundedMinor)
	sum(m, 10, &t.PartialMinor)
	sum(m, 11, &t.DiscountMinor)
	number(m, 12, &t.Waiting)
}

func saleFields(m *message, s *sale.Sale) {
	nested(m, 1, true, &s.Settings, settingsFields)
	flag(m, 2, &s.Closed)
	number(m, 3, &s.Head.Seq)
	text(m, 4, &s.Head.Token)
	number(m, 5, &s.Items)
	nested(m, 6, true, &s.Totals, totalsFields)
	instant(m, 7, &s.UnpaidSince)
	number(m, 8, &s.Pools)
	nested(m, 9, s.Draw != sale.Draw{}, &s.Draw, drawFields)
	instant(m, 10, &s.FirstDeadline)
	instant(m, 11, &s.ServeAt)
	m.require(s.Slug != "")
}

// AppendSale appends an encoded sale, without its items and pools, to b.
func AppendSale(b []byte, s sale.Sale) []byte { return appendRecord(b, &s, saleFields) }

// ReadSale reads what [AppendSale] wrote.
func ReadSale(record []byte) (s sale.Sale, err error) {
	err = readRecord(record, &s, saleFields)
	return s, err
}

func catalogueFields(m *message, c *sale.Catalogue) {
	nested(m, 1, true, &c.Sale, saleFields)
	list(m, 2, &c.Items, stockedItemFields)
	list(m, 3, &c.Pools, stockedPoolFields)
	m.require(c.Sale.Slug != "")
}

// AppendCatalogue appends an encoded sale, with its items and pools, to b.
func AppendCatalogue(b []byte, c sale.Catalogue) []byte { return appendRecord(b, &c, catalogueFields) }

// ReadCatalogue reads what [AppendCatalogue] wrote.
func ReadCatalogue(record []byte) (c sale.Catalogue, err error) {
	err = readRecord(record, &c, catalogueFields)
	return c, err
}
