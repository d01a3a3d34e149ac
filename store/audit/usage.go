package audit

import (
	"hash/maphash"
	"maps"
	"strconv"

	"doorbuster/sale"
)

// usage is the units that each buyer holds, in all and of each item.
type usage struct {
	seed  maphash.Seed
	units map[uint64]int64
}

// blank returns an empty usage that can be compared with this one.
func (u usage) blank() usage { return usage{seed: u.seed, units: map[uint64]int64{}} }

func (u usage) key(buyer, sku string) uint64 {
	return maphash.Comparable(u.seed, [2]string{buyer, sku})
}

// of returns the buyer's units of an item or, with no SKU, of all.
func (u usage) of(buyer, sku string) int64 { return u.units[u.key(buyer, sku)] }

func (u usage) count(o sale.Order, sign int64) {
	if !o.Status.Counts() {
		return
	}
	u.add(u.key(o.Buyer, ""), sign*o.Lines.Quantity())
	for _, line := range o.Lines {
		u.add(u.key(o.Buyer, line.SKU), sign*line.Quantity)
	}
}

func (u usage) add(key uint64, units int64) {
	u.units[key] += units
	if u.units[key] == 0 {
		delete(u.units, key)
	}
}

func (u usage) equal(other usage) bool { return maps.Equal(u.units, other.units) }

// holds numbers the different lines that orders have, which are few beside the orders. Prices are left aside.
type holds struct {
	numbers map[string]uint32
	lines   []sale.Lines
	scratch []byte
}

func (h *holds) numberOf(lines sale.Lines) uint32 {
	h.scratch = h.scratch[:0]
	for _, line := range lines {
		h.scratch = strconv.AppendInt(h.scratch, line.Quantity, 10)
		h.scratch = append(h.scratch, '\t')
		h.scratch = append(h.scratch, line.SKU...)
		h.scratch = append(h.scratch, '\t')
	}
	number, known := h.numbers[string(h.scratch)]
	if !known {
		number = uint32(len(h.lines))
		h.numbers[string(h.scratch)] = number
		h.lines = append(h.lines, lines)
	}
	return number
}
