package storefront

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// pretendCheckout is a checkout page that reports a payment to Doorbuster without taking any money. Use it only for
// demos and tests, never for a real sale.
type pretendCheckout struct {
	*Storefront
	apiKey string
	client *http.Client
}

// RoutePretendCheckout adds the page /checkout, on which one click marks an order as paid. Call this method after
// [Storefront.Route].
func (s *Storefront) RoutePretendCheckout(mux *http.ServeMux, apiKey string) {
	c := pretendCheckout{Storefront: s, apiKey: apiKey, client: &http.Client{Timeout: 10 * time.Second}}
	mux.HandleFunc("GET /checkout", c.serve)
	mux.HandleFunc("POST /checkout", c.serve)
}

type order struct {
	ID, Sale string
	Lines    []struct {
		SKU      string
		Quantity int64
	}
}

func (c pretendCheckout) serve(w http.ResponseWriter, r *http.Request) {
	// Read the order with the buyer's token, so that the door checks that the order belongs to this buyer.
	path := "/v1/orders/" + url.PathEscape(r.URL.Query().Get("order"))
	o, err := c.call(r, http.MethodGet, path, c.Token(w, r), "")
	if err == nil && r.Method == http.MethodPost {
		// The payment's reference is always the same, so a second click does not create a second payment for the order.
		_, err = c.call(r, http.MethodPost, path+"/payments", c.apiKey, `{"reference": "pretend"}`)
	}
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadGateway)
	case r.Method == http.MethodPost:
		http.Redirect(w, r, "/?sale="+url.QueryEscape(o.Sale), http.StatusSeeOther)
	default:
		_ = c.pages.ExecuteTemplate(w, "checkout.html", o) // fails only if the browser has disconnected
	}
}

func (c pretendCheckout) call(r *http.Request, method, path, bearer, body string) (o order, err error) {
	request, err := http.NewRequestWithContext(r.Context(), method, c.DoorURL+path, strings.NewReader(body))
	if err != nil {
		return o, err
	}
	request.Header.Set("Authorization", "Bearer "+bearer)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return o, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return o, fmt.Errorf("the door responded with %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&o)
	return o, err
}
