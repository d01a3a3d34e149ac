// Package notify tells buyers by mail what has happened to their orders.
package notify

import (
	"fmt"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/holds"
	"doorbuster/shop/jobs"
	"doorbuster/shop/mail"
	"doorbuster/shop/storage"
)

// Lifetime is how long after an event the shop tries to send the event's mail.
const Lifetime = 24 * time.Hour

// A topic is the reason for a mail.
type topic string

const (
	entered   topic = "entered" // the order is in a draw or on the waiting list
	turn      topic = "turn"    // the order has its units, and the buyer must pay
	lost      topic = "lost"    // the order was not drawn, or the sale ended while the order was waiting
	expired   topic = "expired"
	confirmed topic = "confirmed"
	refunded  topic = "refunded"
)

// A letter is the payload of a job that sends one mail. The mail is written when it is sent, from the order's state at
// that time.
type letter struct {
	ID      string
	Topic   topic
	Order   sale.OrderID
	Version int64     // the order's version at the time of the event
	At      time.Time // the time of the event
	Served  bool      `json:",omitzero"` // true if the order got its units from the waiting list
	Payment string    `json:",omitzero"` // the reference of the refunded payment
	Amount  int64     `json:",omitzero"` // how much of that payment was refunded at the time of the event
}

func mailKind() jobs.Kind[letter] { return jobs.Kind[letter]{Name: "mail"} }

// The job's key does not depend on the event's ID. So nobody gets a mail twice, even if the events are read again after
// the database was restored.
func (l letter) job(o wire.Order) storage.Job {
	l.Order, l.Version = o.ID, o.Version
	l.ID = string(l.Topic) + ":" + string(o.ID)
	if l.Topic == refunded {
		l.ID += fmt.Sprintf(":%d:%s", l.Amount, l.Payment)
	}
	if l.Served || l.Topic == confirmed || l.Topic == refunded {
		return mailKind().Job(storage.WinnerMails, l.ID, l)
	}
	return mailKind().Job(storage.OtherMails, l.ID, l)
}

// Plan returns the jobs that send the mails for an event in one of the shop's sales.
func Plan(e wire.Event) []storage.Job {
	o, l := e.Order, letter{At: door.Time(e.At)}
	switch {
	case e.Type == sale.SaleDrawn:
		return []storage.Job{drawKind().Job(storage.Background, e.ID, draw{Sale: e.Sale.Slug, At: l.At})}
	case !isAddress(o.Buyer):
		return nil
	case e.Type == sale.OrderUnpaid:
		return planTurn(o, l.At)
	case e.Type == sale.OrderWaiting:
		l.Topic = entered
	case e.Type == sale.OrderFailed && o.Reason == sale.SaleEnded:
		l.Topic = lost
	case e.Type == sale.OrderExpired:
		l.Topic = expired
	case e.Type == sale.OrderConfirmed:
		l.Topic = confirmed
	case e.Type == sale.PaymentRefunded && e.Payment != nil && e.Payment.Refunded > 0:
		l.Topic, l.Payment, l.Amount = refunded, e.Payment.Reference, e.Payment.Refunded
	default:
		return nil
	}
	return []storage.Job{l.job(o)}
}

func planTurn(o wire.Order, at time.Time) []storage.Job {
	const firstRecordedVersion = 2
	l := letter{Topic: turn, At: at, Served: o.Version > firstRecordedVersion}
	mail := l.job(o)
	if l.Served {
		return []storage.Job{mail, holds.ForMail(o, mail.ID, at)}
	}
	// This buyer got the units at once, and is probably paying now. The mail is only a reminder, so it can wait a
	// little.
	mail.Since = storage.At(at.Add(min(door.Time(o.PayBy).Sub(at)/10, time.Minute)))
	return []storage.Job{mail}
}

// isAddress reports whether a buyer's ID is an address. It is not if the buyer was erased, or if staff chose the ID.
func isAddress(buyer string) bool {
	address, ok := mail.ParseAddress(buyer)
	return ok && address == buyer
}
