package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/cmd/doorbuster/pretend"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
	"doorbuster/test/visitor"
)

// A runningShop is Doorbuster's own shop in a third process, with stand-ins for the mail server and for Stripe.
type runningShop struct {
	*scenarioRun
	*servers.Providers
	url string
}

// withShop starts a door, a worker and a shop with one sale, and then runs the function "measure".
func (s *scenarioRun) withShop(
	of wire.NewSale,
	mailRate int,
	measure func(runningShop) (figures, error),
) (figures, error) {
	of.Shop, of.LimitPerBuyer, of.PaymentWindow = &wire.Shop{ShipTo: []string{"DE"}, Shipping: 495}, 1, 3600
	if err := s.open(of); err != nil {
		return nil, err
	}
	providers, err := servers.StartProviders(s.ctx, nil)
	if err != nil {
		return nil, err
	}
	defer providers.Close()
	listen := servers.FreeAddress()
	s.installation.Env = append(providers.Env(listen, s.door.DoorURL), fmt.Sprint("DOORBUSTER_MAIL_RATE=", mailRate))
	process, err := s.launch("shop")
	if err != nil {
		return nil, err
	}
	defer process.Kill()
	return measure(runningShop{s, providers, "http://" + listen})
}

// signIn signs n buyers in.
func (s runningShop) signIn(n int) ([]*visitor.Visitor, error) {
	buyers := make([]*visitor.Visitor, n)
	var signingIn errgroup.Group
	signingIn.SetLimit(32)
	for i := range buyers {
		buyers[i] = visitor.New(s.url, fmt.Sprintf("buyer%d@example.com", i))
		signingIn.Go(func() error { return buyers[i].SignIn(s.ctx, s.Providers) })
	}
	return buyers, signingIn.Wait()
}

// shopPages measures how often the shop can send a sale's page and a token to buyers who are signed in.
func shopPages(s *scenarioRun) (figures, error) {
	return s.withShop(definition(0, items(12, winners)), 1000, func(s runningShop) (figures, error) {
		buyers, err := s.signIn(100)
		if err != nil {
			return nil, err
		}
		cookies := wire.Each(buyers, (*visitor.Visitor).Cookie)
		result := figures{}
		for figure, path := range map[string]string{"page": "/s/" + slug(0), "token": "/token"} {
			r, err := s.timedLoad(s.url).Run(s.ctx, func(v *crowd.Visitor, n int) error {
				return want(v.Get(path, "", "Cookie", cookies[n%len(cookies)]), crowd.OK)
			})
			if err != nil {
				return nil, err
			}
			result[figure] = rate(r.Visits, r.Elapsed)
		}
		return result, nil
	})
}

const shopEntrants, shopWinners = 40_000, 600

// shopRaffle measures the mails after a draw. The mails that confirm the entries are still waiting at that time.
func shopRaffle(s *scenarioRun) (figures, error) {
	raffle := definition(0, items(1, shopWinners))
	raffle.DrawAt = wire.Time(time.Now().Add(30 * time.Minute))
	return s.withShop(raffle, 20, func(s runningShop) (figures, error) {
		_, err := s.commitOrders(countedLoad(s.door.DoorURL, shopEntrants), func(n int) crowd.Order {
			o := hotOrder(n)
			o.Buyer += "@example.com"
			return o
		})
		if err != nil {
			return nil, err
		}
		start := time.Now()
		change := wire.SaleChange{DrawAt: wire.Removable{Text: new(wire.Time(start))}}
		if _, err := s.admin.ChangeSale(s.ctx, raffle.Slug, change); err != nil {
			return nil, err
		}
		const sent = `SELECT COUNT(*) FROM shop_jobs WHERE state = 'done' AND queue = 'mail-winners'`
		result := figures{}
		for _, share := range []int{shopWinners / 3, 2 * shopWinners / 3, shopWinners} {
			for n := 0; n < share && err == nil && time.Since(start) < waitTimeout; time.Sleep(100 * time.Millisecond) {
				n, err = s.count(sent)
			}
			result["winners"] = time.Since(start).Seconds()
			took, codeErr := s.timeCode(fmt.Sprintf("late%d@example.com", share))
			if err := cmp.Or(err, codeErr); err != nil {
				return nil, err
			}
			result["code"] = max(result["code"], took.Seconds())
		}
		won := slices.DeleteFunc(
			s.Inbox.Mails(),
			func(m pretend.Mail) bool { return !strings.Contains(m.Subject, "You won") },
		)
		return result, want(fmt.Sprint(len(won)), fmt.Sprint(shopWinners))
	})
}

// timeCode returns the time from a request for a code until the mail server has the mail.
func (s runningShop) timeCode(address string) (time.Duration, error) {
	start := time.Now()
	if err := visitor.New(s.url, address).SignIn(s.ctx, s.Providers); err != nil {
		return 0, err
	}
	return s.MailsTo(address, visitor.CodeSubject)[0].At.Sub(start), nil
}

// shopCheckouts lets all winners press the button to pay at once. Like the shop's page, each winner tries again after
// 2 to 4 seconds if the shop says that it is busy. Any other response is an error.
func shopCheckouts(s *scenarioRun) (figures, error) {
	return s.withShop(definition(0, items(1, shopWinners)), 1000, func(s runningShop) (figures, error) {
		buyers, err := s.signIn(shopWinners)
		if err != nil {
			return nil, err
		}
		_, err = s.commitOrders(countedLoad(s.door.DoorURL, shopWinners), func(n int) crowd.Order {
			return crowd.Order{Sale: slug(0), SKU: sku(0), Key: "key", Bearer: servers.APIKey, Buyer: buyers[n].Address}
		})
		if err != nil {
			return nil, err
		}
		s.StripeDelay.Store(int64(300 * time.Millisecond))
		start := time.Now()
		var paying errgroup.Group
		for i, buyer := range buyers {
			paying.Go(func() error {
				for time.Since(start) < waitTimeout {
					session, page := buyer.Checkout(s.ctx, sale.NewOrderID(slug(0), buyer.Address, "key"))
					if session != "" {
						return nil
					}
					if !strings.HasSuffix(page.Location, "problem=busy") ||
						buyer.Get(s.ctx, page.Location).Status != http.StatusOK {
						return fmt.Errorf("a winner got %d %s %.200s", page.Status, page.Location, page.Body)
					}
					time.Sleep(2*time.Second + time.Duration(i%20)*100*time.Millisecond)
				}
				return errors.New("a winner never reached a checkout")
			})
		}
		err = paying.Wait()
		return figures{"seconds": time.Since(start).Seconds(), "throttled": float64(s.Throttled.Load())}, err
	})
}
