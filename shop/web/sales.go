package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
)

// salePages keeps the front page and the sales' pages for a second. All visitors share two copies of each page: one
// for those who are signed in, and one for everyone else.
type salePages struct {
	pages *lru.Cache[string, *sharedPage] // by the sale's slug; the front page has the key ""
	reads *singleflight.Group
}

type sharedPage struct {
	signedIn, signedOut []byte
	expires             time.Time
}

func newSalePages() salePages {
	pages, _ := lru.New[string, *sharedPage](200) // fails only if the size is not positive
	return salePages{pages: pages, reads: &singleflight.Group{}}
}

// sendShared sends a page from the cache. If the page is too old, the function "load" returns the title and content.
func sendShared[Content any](
	s *site,
	w http.ResponseWriter,
	r *http.Request,
	key, name string,
	load func(context.Context) (string, Content, error),
) error {
	shared, _ := s.sales.pages.Get(key)
	if shared == nil || time.Now().After(shared.expires) {
		result, err, _ := s.sales.reads.Do(key, func() (any, error) {
			title, content, err := load(context.WithoutCancel(r.Context()))
			if err != nil {
				return nil, err
			}
			fresh := &sharedPage{
				signedIn:  render(s.renderer, name, page{Title: title, SignedIn: true}, content),
				signedOut: render(s.renderer, name, page{Title: title}, content),
				expires:   time.Now().Add(time.Second),
			}
			s.sales.pages.Add(key, fresh)
			return fresh, nil
		})
		if err != nil {
			return err
		}
		shared, _ = result.(*sharedPage)
	}
	if s.pageFor(r, "").SignedIn {
		send(w, http.StatusOK, shared.signedIn)
	} else {
		send(w, http.StatusOK, shared.signedOut)
	}
	return nil
}

// A saleCard is a sale on the front page.
type saleCard struct {
	*door.Sale
	Label, Price   string
	NextName, Next string // the name and the time of the next thing that happens in the sale
}

func (s *site) showHome(w http.ResponseWriter, r *http.Request) error {
	return sendShared(s, w, r, "", "home", func(ctx context.Context) (string, []saleCard, error) {
		sales, err := s.Door.OnSale(ctx)
		return s.Theme.Text("home_title"), wire.Each(sales, s.cardOf), err
	})
}

func (s *site) cardOf(of *door.Sale) saleCard {
	card := saleCard{Sale: of, NextName: "ends_at", Next: of.EndsAt}
	label := "state_" + string(of.State)
	isLeft := func(item wire.PageItem) bool { return item.Availability != sale.Gone }
	isFree := func(item wire.PageItem) bool { return item.Availability == sale.InStock }
	switch {
	case of.State == sale.Scheduled:
		card.NextName, card.Next = "starts_at", of.StartsAt
	case of.State == sale.Open && time.Now().Before(door.Time(of.DrawAt)):
		label, card.NextName, card.Next = "state_draw", "draw_at", of.DrawAt
	case !slices.ContainsFunc(of.Items, isLeft):
		label = "state_sold_out"
	case of.State == sale.Open && of.WaitingList && !slices.ContainsFunc(of.Items, isFree):
		label = "state_waiting_list"
	}
	card.Label = s.Theme.Text(label)
	if prices := wire.Each(of.Items, func(item wire.PageItem) int64 { return item.Price }); len(prices) > 0 {
		card.Price = s.Theme.Money(slices.Min(prices), of.Currency)
		if slices.Min(prices) != slices.Max(prices) {
			card.Price = s.Theme.Text("price_from", "price", card.Price)
		}
	}
	return card
}

type saleView struct {
	*door.Sale
	DoorURL, Shipping string
}

func (s *site) showSale(w http.ResponseWriter, r *http.Request) error {
	slug := r.PathValue("sale")
	return sendShared(s, w, r, slug, "sale", func(ctx context.Context) (string, saleView, error) {
		of, err := s.Door.PublicSale(ctx, slug)
		if errors.Is(err, door.ErrNotInShop) {
			err = errSaleNotFound
		}
		if err != nil {
			return "", saleView{}, err
		}
		return of.Title, saleView{Sale: of, DoorURL: s.DoorURL, Shipping: s.shippingText(of)}, nil
	})
}

func (s *site) shippingText(of *door.Sale) string {
	if len(of.Shop.ShipTo) == 0 {
		return ""
	}
	names := cmp.Or(display.Regions(language.Make(s.Theme.Text("language"))), display.English.Regions())
	countries := wire.Each(of.Shop.ShipTo, func(code string) string {
		region, _ := language.ParseRegion(code) // the door has checked the code
		return cmp.Or(names.Name(region), code)
	})
	name := "shipping_to"
	if of.Shop.Shipping == 0 {
		name = "free_shipping_to"
	}
	return s.Theme.Text(
		name,
		"countries",
		strings.Join(countries, ", "),
		"amount",
		s.Theme.Money(of.Shop.Shipping, of.Currency),
	)
}
