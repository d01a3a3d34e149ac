package notify

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/holds"
	"doorbuster/shop/jobs"
	"doorbuster/shop/mail"
	"doorbuster/shop/theme"
)

// toleratedDelay is how late a winner's mail may be. After a longer delay, the winner's time to pay starts again.
const toleratedDelay = 5 * time.Second

// Notifier runs the jobs that [Plan] returns.
type Notifier struct {
	Runner *jobs.Runner
	Door   *door.Client
	Sender *mail.Sender
	Theme  *theme.Theme
}

// Handle makes the runner run this package's jobs.
func (n *Notifier) Handle() {
	mailKind().Handle(n.Runner, n.send)
	drawKind().Handle(n.Runner, n.planLosers)
}

func (n *Notifier) send(ctx context.Context, l *letter) error {
	if time.Since(l.At) > Lifetime {
		return jobs.GiveUp(errors.New("the mail could not be sent within a day"))
	}
	s, err := n.Door.Sale(ctx, l.Order.Sale())
	if errors.Is(err, door.ErrNotInShop) {
		return nil
	}
	if err != nil {
		return err
	}
	o, err := n.Door.Order(ctx, l.Order)
	if err == nil && o.Version < l.Version {
		err = errors.New("the door does not show the order's latest change yet")
	}
	delay := time.Since(l.At)
	if err == nil && l.Served && o.Status == sale.Unpaid && delay > toleratedDelay && delay < holds.MaxHold {
		o, err = n.Door.Extend(ctx, o.ID, time.Now().Add(s.Window()))
	}
	if err != nil {
		return err
	}
	kind := l.kind(o, s, time.Now())
	if kind == "" || !isAddress(o.Buyer) {
		return nil
	}
	return n.Sender.Send(ctx, l.ID, o.Buyer, n.write(kind, l, o, s))
}

// The method "kind" returns the name of the mail's texts in the theme. It returns "" if the mail is no longer true.
func (l *letter) kind(o wire.Order, s *door.Sale, now time.Time) string {
	isWaiting, isUnpaid := o.Status == sale.Waiting, o.Status == sale.Unpaid && now.Before(door.Time(o.PayBy))
	drawAt := door.Time(s.DrawAt)
	switch {
	case l.Topic == entered && isWaiting && now.Before(drawAt):
		return "entered"
	case l.Topic == entered && isWaiting && o.Place == 0 && !door.Time(o.CreatedAt).Before(drawAt):
		return "waiting"
	case l.Topic == turn && isUnpaid && o.Place > 0:
		return "won"
	case l.Topic == turn && isUnpaid:
		return "turn"
	case l.Topic == lost && isWaiting:
		return "not_drawn"
	case l.Topic == lost && o.Status == sale.Failed:
		return "not_served"
	case l.Topic == expired && o.Status == sale.Expired:
		return "expired"
	case l.Topic == confirmed && o.Status == sale.Confirmed:
		return "confirmed"
	case l.Topic == refunded && l.payment(o).Refunded == l.Amount: // a later refund has its own mail with the new sum
		return "refunded"
	}
	return ""
}

func (l *letter) payment(o wire.Order) wire.Payment {
	if i := slices.IndexFunc(o.Payments, func(p wire.Payment) bool { return p.Reference == l.Payment }); i >= 0 {
		return o.Payments[i]
	}
	return wire.Payment{}
}

func (n *Notifier) write(kind string, l *letter, o wire.Order, s *door.Sale) theme.Mail {
	t := n.Theme
	m := t.NewMail(kind, "/orders/"+string(o.ID),
		"sale", s.Title,
		"draw_at", t.Time(door.Time(s.DrawAt)),
		"pay_by", t.Time(door.Time(o.PayBy)),
		"place", strconv.FormatInt(o.Place, 10),
		"amount", t.Money(l.Amount, o.Currency),
	)
	m.Order = string(o.ID)
	for _, line := range o.Lines {
		m.Lines = append(m.Lines, t.OrderLine(s.ItemName(line.SKU), line, o.Currency))
	}
	switch kind {
	case "entered":
		m.Notes = []string{t.Text("mail_entered_check", "lot", o.Lot, "commitment", s.Commitment)}
	case "won", "turn":
		if s.Shop.Shipping > 0 {
			shipping, total := t.Money(s.Shop.Shipping, o.Currency), t.Money(o.Total+s.Shop.Shipping, o.Currency)
			m.Lines = append(m.Lines,
				theme.Line{Name: t.Text("shipping"), Amount: shipping},
				theme.Line{Name: t.Text("total"), Amount: total})
		}
	case "confirmed":
		m.Lines = append(m.Lines, t.PaymentLines(o, s.Shop.Shipping)...)
		m.Address = door.ShippingAddress(o)
	case "refunded":
		if why := t.RefundReason(l.payment(o)); why != "" {
			m.Paragraphs = append(m.Paragraphs, why)
		}
		if o.Status == sale.Unpaid {
			deadline := t.Time(door.Time(o.PayBy))
			m.Paragraphs = append(m.Paragraphs, t.Text("mail_refunded_still_reserved", "pay_by", deadline))
		}
	}
	return m
}
