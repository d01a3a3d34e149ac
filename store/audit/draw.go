package audit

import "doorbuster/sale"

// publishedDraw is a sealed draw, as anyone can work it out.
type publishedDraw struct {
	sale.Draw
	list   sale.DrawList
	places []int32
}

// checkList runs at the entry after which the list was read. It notes the place that is due to each order.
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
		r.report("the draw's list is not of those who were waiting at entry %d", r.head.Seq)
	}
}

// checkPlace checks that an order gets the place that the published draw gives it, and gets it in its turn.
func (r *replay) checkPlace(key uint64, o sale.Order) {
	w := r.waitlist.orders[key]
	oldPlace := w.Place % sale.NoPlace
	if o.Place == oldPlace {
		return
	}
	if o.Place != int64(w.expectedPlace) || o.Place < r.lastPlace {
		r.report("order %s got place %d in entry %d, after place %d; the draw gives it %d",
			o.ID, o.Place, r.head.Seq, r.lastPlace, w.expectedPlace)
	}
	r.lastPlace = o.Place
}

func (r *replay) applyDraw(d sale.Draw) {
	if r.draw.Commitment != "" && d.Commitment != r.draw.Commitment {
		r.report("the draw's commitment was changed in entry %d", r.head.Seq)
	}
	r.draw = d
	if !d.Placed {
		return
	}
	for _, w := range r.waitlist.orders {
		if w.expectedPlace != 0 && w.Place == sale.NoPlace {
			r.report("the order that the draw gives place %d never got it", w.expectedPlace)
		}
	}
}
