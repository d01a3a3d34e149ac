package sale

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Draw is the state of a sale's draw. Its string fields are hex-encoded.
type Draw struct {
	Commitment string // the SHA-256 of the draw's random secret, published before the draw
	LotKey     string // the private key for the hash that converts a buyer's ID to a lot

	// The following fields are set when the draw is made (the code calls this "sealing"). Making the draw freezes the
	// list of entrants and reveals the secret.
	Secret        string
	ListHash      string
	Lots          int64
	ListReadAfter Position // the journal's last entry at the time when the list of entrants was read
	Recorded      int64    // how many orders the ledger contained when the list of entrants was read

	Placed bool // true once every order in the draw has been given its rank in the draw's result
	Served bool // true once the draw's winners have their units, and the event "sale.drawn" has been written
}

// Sealed reports whether the draw has been made, which means that its list is final and its secret is revealed.
func (d Draw) Sealed() bool { return d.Secret != "" }

// DrawKeys contains the random keys that are generated when a draw is added to a sale. The keys are stored in a
// separate ledger table. This keeps the secret out of the journal until the draw is made.
type DrawKeys struct{ Secret, LotKey [32]byte }

// HasDraw reports whether the sale has a draw, whether or not the draw has been made yet.
func (s Settings) HasDraw() bool { return !s.DrawAt.IsZero() }

// AwaitsSealing reports whether the sale has a draw that must still be made. If the sale ends at or before DrawAt, the
// draw is never made.
func (s Sale) AwaitsSealing() bool {
	return s.HasDraw() && !s.Draw.Sealed() && s.DrawAt.Before(s.EndsAt)
}

// AwaitsPlaces reports whether the draw has been made, but some waiting orders have not been given their place (their
// rank in the draw's result) yet.
func (s Sale) AwaitsPlaces() bool { return s.Draw.Sealed() && !s.Draw.Placed }

// DrawOverdue returns the time since DrawAt if the draw is still unfinished. It returns 0 before DrawAt, and after the
// draw has finished. A draw is finished when every order in the draw has been given its rank.
func (s Sale) DrawOverdue(now time.Time) time.Duration {
	if !s.AwaitsSealing() && !s.AwaitsPlaces() {
		return 0
	}
	return max(0, now.Sub(s.DrawAt))
}

// commitToDraw publishes the hash of the draw's secret. It does nothing if the sale has no draw, or if the hash is
// already published.
func (w *WorkingSet) commitToDraw(by Actor) {
	if !w.Sale.HasDraw() || w.Sale.Draw.Commitment != "" {
		return
	}
	commitment := sha256.Sum256(w.DrawKeys.Secret[:])
	draw := Draw{Commitment: hex.EncodeToString(commitment[:]), LotKey: hex.EncodeToString(w.DrawKeys.LotKey[:])}
	w.putDraw(draw, Change{Kind: DrawCommitted, By: by})
}

func (w *WorkingSet) putDraw(d Draw, c Change) {
	w.Sale.Draw = d
	c.Draw = &d
	w.Changes = append(w.Changes, c)
}

// Seal is the command that makes a sale's draw. It saves the hash of the list of entrants, and reveals the secret
// random value from which the draw's result is computed. The list must already be stored. If several workers send this
// command, only the first command has an effect.
type Seal struct {
	Of       Sale // the state of the sale when the list of entrants was read
	ListHash string
	Lots     int64
}

func (Seal) needs(n *Needs) { n.DrawKeys = true }

func (c Seal) decide(w *WorkingSet) Result {
	if !w.Sale.AwaitsSealing() || !w.Sale.DrawAt.Equal(c.Of.DrawAt) || w.Sale.Restored {
		return Result{Repeat: true}
	}
	d := w.Sale.Draw
	d.Secret = hex.EncodeToString(w.DrawKeys.Secret[:])
	d.ListHash = c.ListHash
	d.Lots = c.Lots
	d.ListReadAfter = c.Of.Head
	d.Recorded = c.Of.Totals.Orders()
	w.putDraw(d, Change{Kind: DrawSealed, By: ByWorker})
	return Result{}
}

// AssignPlace gives a waiting order its place (its rank in the draw's result). Assign place 1 first, then place 2, and
// so on. An order can get units as soon as it has a place. So if place 2 were assigned first, that order could take
// units that should go to the order in place 1.
type AssignPlace struct {
	ID    OrderID
	Place int64
}

func (c AssignPlace) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c AssignPlace) decide(w *WorkingSet) Result {
	o := w.Orders[c.ID]
	if o.Status != Waiting || o.Place != 0 || !w.Sale.AwaitsPlaces() {
		return Result{Order: o, Repeat: true}
	}
	o.Place = c.Place
	return w.put(Change{Kind: WaitlistPlaced, By: ByWorker, Order: o})
}

// FinishDraw sets Draw.Placed, which means that every order in the draw has been given its rank in the result. After
// FinishDraw, waiting orders that were not in the draw can also get units.
type FinishDraw struct{}

func (FinishDraw) needs(*Needs) {}

func (FinishDraw) decide(w *WorkingSet) Result {
	if !w.Sale.AwaitsPlaces() {
		return Result{Repeat: true}
	}
	d := w.Sale.Draw
	d.Placed = true
	w.putDraw(d, Change{Kind: DrawPlaced, By: ByWorker})
	return Result{}
}

// announceDraw writes the event "sale.drawn", if the draw has given all its places and the event has not been written
// yet. Call announceDraw only when no order with a place can get units now.
func (w *WorkingSet) announceDraw() {
	if d := w.Sale.Draw; d.Placed && !d.Served && !w.Sale.Closed {
		d.Served = true
		w.putDraw(d, Change{Kind: SaleDrawn, By: ByWorker})
	}
}
