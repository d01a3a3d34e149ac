package sale

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Draw is how far a sale's draw has come. Its texts are in hex.
type Draw struct {
	Commitment string
	LotKey     string // makes a buyer's lot, and is never shown

	// These are set when the list is sealed.
	Secret        string
	ListHash      string
	Lots          int64
	ListReadAfter Position // the entry after which the list was read
	Recorded      int64    // orders, by then

	Placed bool // every order on the list has its place
}

// Sealed reports whether the draw has been made.
func (d Draw) Sealed() bool { return d.Secret != "" }

// DrawKeys is what is drawn at random when a sale gets its draw. It stays in the ledger's own table, so that
// the secret is in no entry until the list is sealed.
type DrawKeys struct{ Secret, LotKey [32]byte }

// HasDraw reports whether the sale has one, drawn or not.
func (s Settings) HasDraw() bool { return !s.DrawAt.IsZero() }

// AwaitsSealing reports whether the draw is yet to be made. Ending the sale before its time voids it.
func (s Sale) AwaitsSealing() bool {
	return s.HasDraw() && !s.Draw.Sealed() && s.DrawAt.Before(s.EndsAt)
}

// AwaitsPlaces reports whether the draw's places are being written.
func (s Sale) AwaitsPlaces() bool { return s.Draw.Sealed() && !s.Draw.Placed }

// DrawOverdue returns for how long the draw has been due, if its places are not all written.
func (s Sale) DrawOverdue(now time.Time) time.Duration {
	if !s.AwaitsSealing() && !s.AwaitsPlaces() {
		return 0
	}
	return max(0, now.Sub(s.DrawAt))
}

// commitToDraw publishes the hash of the secret, if the sale has just got its draw.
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

// Seal makes the draw, with a list that has been stored. Only the first to get here counts.
type Seal struct {
	Of       Sale // as it was when the list was read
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

// AssignPlace gives a waiting order its place. They must be given from the first on, since whoever has one may be
// served.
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

// FinishDraw notes that all places have been given, so that those without one may be served.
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
