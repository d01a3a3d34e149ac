package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/shop/door"
	"doorbuster/shop/jobs"
	"doorbuster/shop/payments"
	"doorbuster/shop/theme"
)

// stripeCost is how many page views a request to Stripe counts as, in a buyer's rate limit.
const stripeCost = 3

// An orderView is an order as the pages show it.
type orderView struct {
	wire.Order
	Title, State string // State selects the texts "status_…"
	Items        []theme.Line
	Costs        []theme.Line
	Total        theme.Line // empty unless the buyer must pay
	Address      []string
	Notices      []string
	PayButton    string // the name of the button's text; empty if there is nothing to pay
	Retries      bool   // true if the page presses the button by itself
}

func (s *site) viewOf(o wire.Order, of *door.Sale) orderView {
	t := s.Theme
	v := orderView{Order: o, Title: of.Title, State: string(o.Status), Address: door.ShippingAddress(o)}
	if o.Status == sale.Waiting && o.Place == 0 && door.Time(o.CreatedAt).Before(door.Time(of.DrawAt)) {
		v.State = "entered"
	}
	for _, line := range o.Lines {
		v.Items = append(v.Items, t.OrderLine(of.ItemName(line.SKU), line, o.Currency))
	}
	v.Costs = t.PaymentLines(o, of.Shop.Shipping)
	for _, p := range o.Payments {
		isOver := p.Reason == v.State || o.Status == sale.Confirmed && p.Due == 0
		if why := t.RefundReason(p); why != "" && !isOver && !slices.Contains(v.Notices, why) {
			v.Notices = append(v.Notices, why)
		}
	}
	left, awaitsPayment := door.LeftToPay(o)
	if !awaitsPayment {
		return v
	}
	v.Total.Name, v.PayButton = t.Text("left_to_pay"), "pay_button"
	if len(o.Payments) == 0 {
		v.Total.Name = t.Text("total")
	}
	if o.Status == sale.Unpaid && len(of.Shop.ShipTo) > 0 {
		left += of.Shop.Shipping
		v.Costs = slices.Insert(
			v.Costs,
			0,
			theme.Line{Name: t.Text("shipping"), Amount: t.Money(of.Shop.Shipping, o.Currency)},
		)
	}
	if v.Total.Amount = t.Money(left, o.Currency); left == 0 {
		v.PayButton = "pay_free_button"
	}
	return v
}

type orderList struct {
	Orders []orderView
	Next   string
}

func (s *site) showOrders(w http.ResponseWriter, r *http.Request, buyer string) error {
	found, err := s.Door.OrdersOf(r.Context(), buyer, r.FormValue("after"))
	if door.IsRefusal(err, sale.InvalidRequest) {
		return errNotFound
	}
	if err != nil {
		return err
	}
	list := orderList{Next: found.Next}
	for _, o := range found.Orders {
		switch of, err := s.Door.Sale(r.Context(), o.Sale); {
		case err == nil:
			list.Orders = append(list.Orders, s.viewOf(o, of))
		case !errors.Is(err, door.ErrNotInShop):
			return err
		}
	}
	p := page{Title: s.Theme.Text("orders_title"), SignedIn: true, Address: buyer}
	send(w, http.StatusOK, render(s.renderer, "orders", p, list))
	return nil
}

// ownOrder returns the order in the request's path, but only if it is the buyer's own order in one of the shop's sales.
func (s *site) ownOrder(r *http.Request, buyer string) (wire.Order, *door.Sale, error) {
	id, err := sale.ParseOrderID(r.PathValue("order"))
	if err != nil {
		return wire.Order{}, nil, errOrderNotFound
	}
	o, err := s.Door.Order(r.Context(), id)
	if door.IsMissing(err) || err == nil && o.Buyer != buyer {
		return wire.Order{}, nil, errOrderNotFound
	}
	if err != nil {
		return o, nil, err
	}
	of, err := s.Door.Sale(r.Context(), o.Sale)
	if errors.Is(err, door.ErrNotInShop) {
		return wire.Order{}, nil, errOrderNotFound
	}
	return o, of, err
}

func (s *site) showOrder(w http.ResponseWriter, r *http.Request, buyer string) error {
	o, of, err := s.ownOrder(r, buyer)
	if err != nil {
		return err
	}
	// Stripe adds "paid" when it sends a buyer back. The parameter proves nothing, so the shop asks Stripe.
	hasPaid := r.URL.Query().Has("paid")
	if hasPaid && s.buyers.allow(buyer, stripeCost) {
		err := s.Till.CheckPayment(r.Context(), o.ID)
		if err == nil {
			return redirect(w, r, "/orders/"+string(o.ID))
		}
		s.warnUnlessBusy(r, "cannot check a buyer's payment at once; a job will check it", err)
	}
	v := s.viewOf(o, of)
	p := page{Title: of.Title, SignedIn: true, Address: buyer, Reloads: o.Status == sale.Queued}
	switch problem := r.FormValue("problem"); {
	case hasPaid && (o.Status != sale.Confirmed || v.PayButton != ""):
		v.State, v.Notices, v.PayButton, p.Reloads = "checking", nil, "", true
	case v.PayButton != "" && slices.Contains([]string{"busy", "trouble", "refused"}, problem):
		v.Notices = append(v.Notices, s.Theme.Text("pay_"+problem))
		// Another site could link to this page, and must not be able to start a checkout that way.
		site := r.Header.Get("Sec-Fetch-Site")
		v.Retries = problem != "refused" && site != "cross-site" && site != "same-site"
	}
	send(w, http.StatusOK, render(s.renderer, "order", p, v))
	return nil
}

// The method "pay" sends the buyer to Stripe. If that is not possible yet, the order's page says why, and tries again.
func (s *site) pay(w http.ResponseWriter, r *http.Request, buyer string) error {
	back := "/orders/" + url.PathEscape(r.PathValue("order"))
	o, of, err := s.ownOrder(r, buyer)
	if err == nil && !s.buyers.allow(buyer, stripeCost) {
		err = jobs.ErrBusy
	}
	var address string
	if err == nil {
		address, err = s.Till.CheckoutURL(r.Context(), o, of)
	}
	switch {
	case err == nil:
		return redirect(w, r, address)
	case errors.Is(err, errOrderNotFound):
		return err
	case errors.Is(err, payments.ErrNothingToPay):
		return redirect(w, r, back)
	case errors.Is(err, jobs.ErrBusy):
		return redirect(w, r, back+"?problem=busy")
	}
	s.warnUnlessBusy(r, "cannot open a checkout for a buyer", err)
	if errors.Is(err, payments.ErrRefused) {
		return redirect(w, r, back+"?problem=refused")
	}
	return redirect(w, r, back+"?problem=trouble")
}

func (s *site) warnUnlessBusy(r *http.Request, message string, err error) {
	if !errors.Is(err, jobs.ErrBusy) {
		s.warn(r, message, err)
	}
}
