package payments

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/stripe/stripe-go/v85"
	"golang.org/x/text/unicode/norm"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// shippingAddress returns the session's address as an order's metadata. The parts are cut so that they fit together.
func shippingAddress(session *stripe.CheckoutSession) map[string]string {
	collected := session.CollectedInformation
	if collected == nil || collected.ShippingDetails == nil || collected.ShippingDetails.Address == nil {
		return nil
	}
	a := collected.ShippingDetails.Address
	return map[string]string{
		"ship_name":        clip(collected.ShippingDetails.Name, 180),
		"ship_line1":       clip(a.Line1, 250),
		"ship_line2":       clip(a.Line2, 250),
		"ship_postal_code": clip(a.PostalCode, 30),
		"ship_city":        clip(a.City, 100),
		"ship_state":       clip(a.State, 80),
		"ship_country":     clip(a.Country, 2),
	}
}

// clip puts a text on one line, and cuts it to a number of bytes.
func clip(text string, size int) string {
	text = strings.Join(
		strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }),
		" ",
	)
	return strings.ToValidUTF8(text[:min(size, len(text))], "")
}

// The function "identities" returns the values by which the door recognises a payer. A charge may have no fingerprint.
func identities(charge *stripe.Charge, address map[string]string) map[string]string {
	found := map[string]string{}
	if details := charge.PaymentMethodDetails; details != nil && details.Card != nil && details.Card.Fingerprint != "" {
		found[sale.CardIdentity] = details.Card.Fingerprint
	}
	if len(address) > 0 {
		// The name and the city are left out, because a parcel still arrives if a cheat varies them.
		place := cmp.Or(address["ship_postal_code"], address["ship_city"])
		parts := []string{address["ship_country"], place, address["ship_line1"] + address["ship_line2"]}
		found[sale.AddressIdentity] = clip(strings.Join(wire.Each(parts, lettersAndDigits), "|"), sale.MaxIdentityValue)
	}
	return found
}

// lettersAndDigits removes the differences in case, accents, spaces and punctuation from a text.
func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(text))
}
