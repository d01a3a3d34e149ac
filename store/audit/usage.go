package audit

import (
	"hash/maphash"
	"maps"
	"strconv"

	"doorbuster/sale"
)

// The usage type stores how many units each buyer has ordered. The audit compares these counts with the limits per
// buyer. Each buyer has one count for the whole sale and one count for each item.
type usage struct {
	seed  maphash.Seed
	units map[uint64]int64
}

// newComparable returns an empty table for counting the units that each buyer has ordered. The new table uses the same
// hash seed as u, so that the two tables can be compared.
func (u usage) newComparable() usage { return usage{seed: u.seed, units: map[uint64]int64{}} }

func (u usage) key(buyer, sku string) uint64 {
	return maphash.Comparable(u.seed, [2]string{buyer, sku})
}

// The method "of" returns how many units of one item the buyer has ordered. If sku is empty, it returns the buyer's
// total for the whole sale.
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

// lineSets gives a number to each distinct combination of SKUs and quantities, ignoring prices. Storing this number for
// each order saves memory, because a sale has far fewer combinations than orders.
type lineSets struct {
	numbers map[string]uint32
	lines   []sale.Lines
	scratch []byte
}

func (s *lineSets) numberOf(lines sale.Lines) uint32 {
	s.scratch = s.scratch[:0]
	for _, line := range lines {
		s.scratch = strconv.AppendInt(s.scratch, line.Quantity, 10)
		s.scratch = append(s.scratch, '\t')
		s.scratch = append(s.scratch, line.SKU...)
		s.scratch = append(s.scratch, '\t')
	}
	number, known := s.numbers[string(s.scratch)]
	if !known {
		number = uint32(len(s.lines))
		s.numbers[string(s.scratch)] = number
		s.lines = append(s.lines, lines)
	}
	return number
}
