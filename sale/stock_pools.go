package sale

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Pool is a stock that several items share, such as the seats of a hall. An order line holds units of its item, and the
// same number of units in each of the item's pools.
type Pool struct {
	Name  string
	Stock int64
}

func (p Pool) Check() error {
	return cmp.Or(checkPathName("name", p.Name), CheckRange("stock", p.Stock, 0, MaxStock))
}

// PoolNames lists the pools that an item belongs to. A pool is a stock that several items share. The names are
// separated by tabs. PoolNames is a string instead of a slice so that items can be compared with ==.
type PoolNames string

// NewPoolNames validates a list of pool names from a request, and joins the names.
func NewPoolNames(names []string) (PoolNames, error) {
	if len(names) > MaxItemPools {
		const detail = "pools may list at most %d pool names for one item, but this field contains %d"
		return "", Errorf(InvalidRequest, detail, MaxItemPools, len(names))
	}
	for i, name := range names {
		if err := CheckName("pools: each name", name); err != nil {
			return "", err
		}
		if slices.Index(names, name) < i {
			return "", Errorf(InvalidRequest, "pools has %q twice", name)
		}
	}
	return PoolNames(strings.Join(names, "\t")), nil
}

// All returns an iterator over the pool names.
func (p PoolNames) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := string(p); rest != ""; {
			var name string
			name, rest, _ = strings.Cut(rest, "\t")
			if !yield(name) {
				return
			}
		}
	}
}

// List returns the names, or nil if there are none.
func (p PoolNames) List() []string { return slices.Collect(p.All()) }

func (p PoolNames) String() string { return "[" + strings.Join(p.List(), ", ") + "]" }

// checkKnown returns an error if any name in p is not a key of the given map.
func (p PoolNames) checkKnown(pools map[string]*StockedPool) error {
	for name := range p.All() {
		if pools[name] == nil {
			const detail = "pools has %q in its list of names, but that name is not one of the sale's pools"
			return Errorf(InvalidRequest, detail, name)
		}
	}
	return nil
}

// AddPool adds a pool (a stock that several items share) to a sale.
type AddPool struct {
	By   Actor
	Pool Pool
}

func (AddPool) needs(*Needs) {}

func (c AddPool) decide(w *WorkingSet) Result {
	if err := c.Pool.Check(); err != nil {
		return Result{Err: err}
	}
	switch {
	case w.Sale.Closed:
		return Result{Err: ErrSaleClosed}
	case w.Pools[c.Pool.Name] != nil:
		return Result{Err: Errorf(PoolExists, "the sale already has a pool with this name")}
	case w.Sale.Pools >= MaxPools:
		return Result{Err: Errorf(InvalidRequest, "pools: the sale already has the maximum of %d pools", MaxPools)}
	}
	w.putPool(c.Pool, Change{Kind: PoolAdded, By: c.By})
	return Result{}
}
