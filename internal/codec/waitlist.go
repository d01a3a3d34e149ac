package codec

import "doorbuster/sale"

func drawFields(m *message, d *sale.Draw) {
	text(m, 1, &d.Commitment)
	text(m, 2, &d.LotKey)
	text(m, 3, &d.Secret)
	text(m, 4, &d.ListHash)
	number(m, 5, &d.Lots)
	number(m, 6, &d.ListReadAfter.Seq)
	text(m, 7, &d.ListReadAfter.Token)
	number(m, 8, &d.Recorded)
	flag(m, 9, &d.Placed)
	flag(m, 10, &d.Served)
	m.require(d.Commitment != "" && d.LotKey != "")
}

// AppendDraw appends the encoded state of a sale's draw to b.
func AppendDraw(b []byte, d sale.Draw) []byte { return appendRecord(b, &d, drawFields) }

// ReadDraw reads what [AppendDraw] wrote.
func ReadDraw(record []byte) (d sale.Draw, err error) {
	err = readRecord(record, &d, drawFields)
	return d, err
}

func linesFields(m *message, lines *sale.Lines) {
	list(m, 1, lines, lineFields)
	m.require(linesAreValid(*lines))
}

// AppendLines encodes order lines, and appends the result to b. On a waiting list, orders with the same SKUs and
// quantities form a group. The encoded lines identify such a group.
func AppendLines(b []byte, lines sale.Lines) []byte { return appendRecord(b, &lines, linesFields) }

// ReadLines reads what [AppendLines] wrote.
func ReadLines(record []byte) (lines sale.Lines, err error) {
	err = readRecord(record, &lines, linesFields)
	return lines, err
}

func listPartFields(m *message, part *string) { text(m, 1, part) }

// AppendListPart encodes one part of a draw's published list of lots, and appends the result to b. The list is split
// into parts for caching.
func AppendListPart(b []byte, part string) []byte { return appendRecord(b, &part, listPartFields) }

// ReadListPart reads what [AppendListPart] wrote.
func ReadListPart(record []byte) (part string, err error) {
	err = readRecord(record, &part, listPartFields)
	return part, err
}
