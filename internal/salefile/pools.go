package salefile

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// readPools reads the definitions of a sale's pools. A pool is a stock that several items share.
func (r *reader) readPools(nodes []*yaml.Node) {
	if len(nodes) > sale.MaxPools {
		r.fault(nodes[sale.MaxPools].Line, "there are too many pools; a sale can have at most %d", sale.MaxPools)
		nodes = nodes[:sale.MaxPools]
	}
	for _, node := range nodes {
		f := r.readMapping(node, poolFields)
		if f == nil {
			continue
		}
		faultsBefore := len(r.Faults)
		pool := wire.NewPool{Name: f.text("name", required), Stock: f.count("stock", required)}
		if err := sale.Pool(pool).Check(); err != nil && len(r.Faults) == faultsBefore {
			r.fault(f.line, "%v", err)
		}
		if slices.Contains(r.poolNames(), pool.Name) {
			f.fault("name", "is already used by another pool")
		}
		r.Sale.Pools = append(r.Sale.Pools, pool)
	}
}

func (r *reader) poolNames() []string {
	return wire.Each(r.Sale.Pools, func(pool wire.NewPool) string { return pool.Name })
}

// poolsOf returns the names of the item's pools, spelled as in the sale's definition. It reports an error for each
// unknown pool name.
func (r *reader) poolsOf(f *fields) (names []string) {
	all := r.poolsAsWritten(f)
	if len(all) > sale.MaxPools {
		r.fault(f.line, "the item names too many pools; an item can be in at most %d pools", sale.MaxItemPools)
		return nil
	}
	for _, written := range all {
		name := r.findPool(written.text)
		switch {
		case name != "":
			names = append(names, name)
		case len(r.Sale.Pools) == 0:
			r.fault(written.line, "the item names the pool %.80q, but the sale has no pools; "+
				"add the pool to the sale, or ignore the pools column with %s", written.text, flagFor("pools", ""))
		default:
			r.fault(written.line, "the sale has no pool named %.80q; the sale's pools are: %.400s",
				written.text, strings.Join(r.poolNames(), ", "))
		}
	}
	return names
}

// poolsAsWritten returns the item's pool names as the user wrote them. The field may be a YAML list, or one text with
// commas, semicolons or "|" between the names. Of a very long YAML list, only the first names are returned.
func (r *reader) poolsAsWritten(f *fields) (written []cell) {
	nodes := f.lists["pools"]
	for _, node := range nodes[:min(len(nodes), sale.MaxPools+1)] {
		node = cmp.Or(node.Alias, node)
		written = append(written, cell{text: clip(strings.TrimFunc(node.Value, isInvisible)), line: node.Line})
	}
	whole := f.cells["pools"]
	if r.findPool(whole.text) != "" {
		return []cell{whole}
	}
	isSeparator := func(c rune) bool { return strings.ContainsRune(",;|\n", c) }
	for part := range strings.FieldsFuncSeq(whole.text, isSeparator) {
		if name := strings.TrimFunc(part, isInvisible); name != "" {
			written = append(written, cell{text: name, line: whole.line})
		}
	}
	return written
}

// findPool finds a pool (a stock that several items share) by name, and returns the name as the sale spells it. If
// there is no exact match, findPool ignores letter case. The result is "" if no pool matches, or if several pools
// match.
func (r *reader) findPool(written string) string {
	var matches []string
	for _, pool := range r.Sale.Pools {
		if pool.Name == written {
			return written
		}
		if strings.EqualFold(pool.Name, written) {
			matches = append(matches, pool.Name)
		}
	}
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}
