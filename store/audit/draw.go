package audit

import "doorbuster/sale"

// publishedDraw is the result of a draw, recomputed from the data that is public.
type publishedDraw struct {
	sale.Draw
	list   sale.DrawList
	places []int32
}

// checkList checks that the draw's published list contains exactly the buyers who had entered the draw. It also stores
// the rank that each buyer's order should get in the draw.
//
// The field ListReadAfter says which journal entry was the newest when the draw made its list. The audit must call
// checkList right after it has read that journal entry.
func (r *replay) checkList() {
	var entrants []sale.Entrant
	for key, w := range r.waitlist.orders {
		if w.reservedMillis >= r.settings.DrawAt.UnixMilli() || w.Lot == (sale.Lot{}) {
			continue
		}
		entrants = append(entrants, w.Entrant)
		if i, listed := r.published.list.Index(w.Lot); listed {
			w.expectedPlace = r.published.places[i]
			r.waitlist.orders[key] = w
		}
	}
	if sale.HashOf(sale.NewDrawList(entrants).Text()) != r.published.ListHash {
		r.report("the draw's published list does not match the orders that were waiting at journal entry %d",
			r.head.Seq)
	}
}

// checkPlace checks the rank that an order got in the draw (o.Place). The rank must match the draw's published result.
// Ranks must also be assigned in ascending order, so o.Place must not be less than the previously assigned rank.
func (r *replay) checkPlace(key uint64, o sale.Order) {
	w := r.waitlist.orders[key]
	oldPlace := w.Place % sale.NoPlace
	if o.Place == oldPlace {
		return
	}
	if o.Place != int64(w.expectedPlace) || o.Place < r.lastPlace {
		r.report("order %s got place %d in journal entry %d, after place %d was assigned; "+
			"places must be assigned in ascending order, and the published draw gives this order place %d",
			o.ID, o.Place, r.head.Seq, r.lastPlace, w.expectedPlace)
	}
	r.lastPlace = o.Place
}

func (r *replay) applyDraw(d sale.Draw) {
	if r.draw.Commitment != "" && d.Commitment != r.draw.Commitment {
		r.report("the draw's commitment was changed in journal entry %d", r.head.Seq)
	}
	r.draw = d
	if !d.Placed || d.Served {
		return
	}
	for _, w := range r.waitlist.orders {
		if w.expectedPlace != 0 && w.Place == sale.NoPlace {
			r.report("the published draw gives place %d to an order, but that order never got a place", w.expectedPlace)
		}
	}
}
