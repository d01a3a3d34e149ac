package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"doorbuster/cmd/doorbuster/pretend"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
	"doorbuster/test/visitor"
)

// A brand runs raffles in Doorbuster's own shop. It has its own database, but uses the same MySQL and Redis servers and
// the same network links as the rest of the test. So it suffers their faults, in addition to its own.
type brand struct {
	*servers.Providers
	t         *testing.T
	processes []rig.Process // the first process also runs the door and the worker
	urls      []string
	buyers    []*visitor.Visitor
	slugs     []string
	faults    int
}

// cancellationFee is so high that Stripe would accept the refund of the rest several times.
const cancellationFee = 9495

func (s *stack) newBrand() *brand {
	t := s.t
	stores := rig.StoresOn(t, s.mysql.DSN(), "redis://"+s.redisLink.Address, store.Single)
	stores.LimitedUser()
	config := rig.Must(mysql.ParseDSN(stores.MySQLDSN))(t)
	config.Addr = s.mysqlLink.Address
	stores.MySQLDSN = config.FormatDSN()

	b := &brand{Providers: rig.NewProviders(t, nil), t: t}
	door := servers.FreeAddress()
	for _, command := range []string{"serve", "shop"} {
		listen := servers.FreeAddress()
		p := stores.Run(command, append(b.Env(listen, "http://"+door), "DOORBUSTER_LISTEN="+door)...)
		p.Backend.URL = "http://" + door
		b.processes, b.urls = append(b.processes, p), append(b.urls, "http://"+listen)
	}
	for i := range 7 {
		v := visitor.New(b.urls[i%2], fmt.Sprintf("buyer%d@example.com", i))
		rig.Check(t, v.SignIn(t.Context(), b.Providers))
		b.buyers = append(b.buyers, v)
	}
	return b
}

// until repeats an attempt until it succeeds. It returns false if ctx ends first.
func until(ctx context.Context, attempt func() bool) bool {
	for !attempt() {
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// The method "start" holds one raffle after another, and injects the brand's own faults, until ctx ends.
func (b *brand) start(ctx context.Context, s *stack, running *sync.WaitGroup) {
	running.Go(func() {
		// The raffles never close, so each raffle adds to the load. A long run therefore holds them less often.
		next, pause := time.Now(), max(12*time.Second, time.Duration(*faults)*40*time.Millisecond, *minDuration/45)
		for ; until(ctx, func() bool { return time.Now().After(next) }); next = time.Now().Add(pause) {
			slug := fmt.Sprint("raffle-", len(b.slugs))
			definition := rig.JSON(
				rig.NewSale(4, rig.DrawIn(3*time.Second), rig.InShop, rig.Named(slug), func(n *wire.NewSale) {
					n.PaymentWindow, n.EndsAt = 36_000, wire.Time(time.Now().Add(20*time.Hour))
				}),
			)
			if !until(
				ctx,
				func() bool { return b.processes[0].Admin.Do("POST /v1/sales", definition).Status/100 == 2 },
			) {
				return
			}
			b.slugs = append(b.slugs, slug)
			for i, v := range b.buyers {
				r := rand.New(rand.NewPCG(*seed, uint64(100*len(b.slugs)+i)))
				running.Go(func() { b.takePart(ctx, r, v, slug) })
			}
		}
	})
	running.Go(func() {
		r := rand.New(rand.NewPCG(*seed, 2))
		faults := b.ownFaults(s)
		for ; ctx.Err() == nil && !b.t.Failed(); b.faults++ {
			sleepBetween(r, 2*time.Second, 5*time.Second)
			faults[b.faults%len(faults)](r, func() { sleepBetween(r, 500*time.Millisecond, 4*time.Second) })
		}
	})
}

func (b *brand) ownFaults(s *stack) []fault {
	stripeResponds := func(status int64) fault {
		return func(_ *rand.Rand, wait func()) {
			b.StripeStatus.Store(status)
			wait()
			b.StripeStatus.Store(0)
		}
	}
	return []fault{
		func(_ *rand.Rand, wait func()) {
			b.MailDown.Store(true)
			wait()
			b.MailDown.Store(false)
		},
		func(r *rand.Rand, _ func()) { b.LostReplies.Store(1 + r.Int64N(4)) },
		s.kill(b.processes),
		stripeResponds(http.StatusInternalServerError),
		s.freeze(b.processes),
		stripeResponds(http.StatusTooManyRequests),
		func(_ *rand.Rand, wait func()) {
			b.StripeDelay.Store(int64(2 * time.Second))
			wait()
			b.StripeDelay.Store(0)
		},
	}
}

// takePart enters a raffle. The buyer pays only after a mail has asked for the payment.
func (b *brand) takePart(ctx context.Context, r *rand.Rand, v *visitor.Visitor, slug string) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	door, id := b.processes[0], sale.NewOrderID(slug, v.Address, "key")
	var session string
	isAsked := until(ctx, func() bool {
		buyer := rig.Caller{T: b.t, URL: door.Backend.URL, Bearer: v.Get(ctx, "/token").Body}
		return !strings.ContainsAny(buyer.Bearer, " \n") && buyer.Order(slug, "key", `{"sku": "shoe"}`).Status/100 == 2
	}) && until(ctx, func() bool { return b.wasAskedToPay(v.Address, id) })
	if !isAsked || !until(ctx, func() bool { session, _ = v.Checkout(ctx, id); return session != "" }) {
		return
	}
	act := func(action, body string) bool {
		return until(ctx, func() bool { return door.Act(id, action, body).Status == 200 })
	}
	isConfirmed := func() bool { return strings.Contains(door.Poll(id).Body, `"status":"confirmed"`) }
	card := v.Address
	switch r.IntN(6) {
	case 0:
		act("cancel", "") // The shop now races with the buyer, to close the checkout before the payment.
	case 1, 2:
		card = "a shared card"
	}
	if !b.Stripe.Pay(session, rig.Payer(card)) {
		return
	}
	if r.IntN(2) == 0 {
		v.Get(ctx, "/orders/"+string(id)+"?paid")
	}
	switch choice := r.IntN(3); {
	case choice == 0 || !until(ctx, isConfirmed):
	case choice == 1:
		b.Stripe.RefundInDashboard(session, 10495)
	default:
		act("cancel", fmt.Sprintf(`{"even_if_confirmed": true, "keep_minor": %d}`, cancellationFee))
	}
}

func (b *brand) wasAskedToPay(address string, id sale.OrderID) bool {
	asksToPay := func(m pretend.Mail) bool { return strings.Contains(m.Subject, "your turn to pay") }
	return slices.ContainsFunc(b.MailsTo(address, string(id)), asksToPay)
}

// verify waits until every charge is matched by an order or a refund, and every winner has a mail.
func (b *brand) verify() string {
	var problem, summary string
	for start := time.Now(); time.Since(start) < 4*time.Minute; time.Sleep(time.Second) {
		if summary, problem = b.judge(); problem == "" {
			return summary
		}
	}
	b.t.Error("in the shop, " + problem)
	return ""
}

func (b *brand) judge() (summary, problem string) {
	door := b.processes[0]
	var winners, charges, refunds int
	for _, slug := range b.slugs {
		events, _ := door.ReadFeed("/v1/sales/"+slug+"/events?limit=1000&types=order.unpaid", "")
		for _, e := range events {
			if e.Order.Version == firstEventVersion {
				continue // this order came after the draw, and did not wait
			}
			if winners++; !b.wasAskedToPay(e.Order.Buyer, e.Order.ID) {
				return "", "the winner with the order " + string(e.Order.ID) + " has no mail"
			}
		}
	}
	for _, session := range b.Stripe.Sessions() {
		if session.Status != "complete" {
			continue
		}
		reply := door.Poll(sale.OrderID(session.Metadata["doorbuster_order"]))
		if reply.Status != http.StatusOK || !isMatched(session, reply.Order()) {
			return "", fmt.Sprintf("the charge %+v does not match the order %s", session, reply.Body)
		}
		charges, refunds = charges+1, refunds+len(session.Refunds)
	}
	if winners < 5 || charges < 5 || refunds < 2 {
		b.t.Errorf(
			"the shop had too few winners, charges or refunds to prove anything: %d, %d, %d",
			winners,
			charges,
			refunds,
		)
	}
	const format = "%d raffles and %d more faults in the shop, with %d winners, %d charges and %d refunds"
	return fmt.Sprintf(format, len(b.slugs), b.faults, winners, charges, refunds), ""
}

func isMatched(session pretend.Session, o wire.Order) bool {
	i := slices.IndexFunc(o.Payments, func(p wire.Payment) bool { return p.Reference == session.Payment })
	if i < 0 {
		return false
	}
	p, refunded := o.Payments[i], session.Refunded()
	switch {
	case p.Amount != session.Amount || p.Refunded != refunded || p.Due != 0 || len(session.Refunds) > 1:
		return false
	case o.Status == sale.Confirmed:
		return refunded == 0 && o.Metadata.Values()["ship_name"] == session.Payer.Name
	case p.Status == sale.Applied: // staff have kept a fee
		return o.Status == sale.Cancelled && refunded == session.Amount-cancellationFee
	}
	return refunded == session.Amount
}
