package rig

import (
	"cmp"
	"net/http"
	"testing"

	"doorbuster/cmd/doorbuster/pretend"
	"doorbuster/internal/wire"
	"doorbuster/test/servers"
)

// InShop returns an option for [NewSale] that sells the sale in Doorbuster's own shop. Shipping costs 4.95.
func InShop(s *wire.NewSale) {
	s.Title, s.Items[0].Name = "The Kicks", "Size 42"
	s.Shop = &wire.Shop{ShipTo: []string{"DE", "AT"}, Shipping: 495}
	s.LimitPerBuyer, s.PaymentWindow = 1, cmp.Or(s.PaymentWindow, 600)
}

// NewProviders starts the stand-ins for a mail server and for Stripe. The function "spy" may be nil.
func NewProviders(t testing.TB, spy func(*http.Request)) *servers.Providers {
	providers := Must(servers.StartProviders(t.Context(), spy))(t)
	t.Cleanup(providers.Close)
	return providers
}

// Payer returns the details that a buyer types at Stripe.
func Payer(card string) pretend.Payer {
	return pretend.Payer{
		Card:       card,
		Name:       "Payer with " + card,
		Street:     "Road 1",
		PostalCode: "01067",
		City:       "Köln",
		Country:    "DE",
	}
}
