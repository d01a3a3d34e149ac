package sale

import (
	"fmt"
	"slices"
	"strings"
)

// Shop is the setting that sells a sale in Doorbuster's own shop. The zero Shop means that the sale is not sold there.
type Shop struct {
	Enabled  bool
	ShipTo   string // the codes of the countries that the shop ships to, with commas; empty if nothing is shipped
	Shipping int64  // the cost of shipping one order, in minor units
}

// These are the names of the identities that the shop reports.
const (
	EmailIdentity   = "email"
	CardIdentity    = "card"
	AddressIdentity = "address"
)

// ShippingKeys returns the metadata keys under which the shop stores the parts of a shipping address.
func ShippingKeys() []string {
	return []string{
		"ship_name", "ship_line1", "ship_line2", "ship_postal_code", "ship_city", "ship_state", "ship_country",
	}
}

// Countries returns the codes of the countries that the shop ships to.
func (s Shop) Countries() []string {
	return strings.FieldsFunc(s.ShipTo, func(r rune) bool { return r == ',' })
}

// String describes the setting for the admin log.
func (s Shop) String() string {
	switch {
	case !s.Enabled:
		return "none"
	case s.ShipTo == "":
		return "without shipping"
	}
	return fmt.Sprintf("ships to %s, shipping_minor %d", s.ShipTo, s.Shipping)
}

func (s Settings) checkShop() error {
	cannotBeRequired := func(l Limit) bool { return l.Required && l.By != EmailIdentity && l.By != BuyerIdentity }
	isUnknown := func(l Limit) bool {
		return !slices.Contains([]string{BuyerIdentity, EmailIdentity, CardIdentity, AddressIdentity}, l.By)
	}
	switch {
	case !s.Shop.Enabled:
		return nil
	case s.PaymentWindow == 0:
		return Errorf(InvalidRequest, "payment_window_seconds must be more than 0 in a sale with the setting shop, "+
			"because orders would otherwise be confirmed without a payment")
	case s.BuyerMetadata:
		return Errorf(InvalidRequest, "buyer_metadata cannot be on in a sale with the setting shop, "+
			"because the shop stores the shipping address in the metadata")
	case slices.ContainsFunc(s.Limits.List(), isUnknown):
		return Errorf(InvalidRequest, "limits: the shop can count only by email, card and address, "+
			"because it learns no other identity of a buyer")
	case slices.ContainsFunc(s.Limits.List(), cannotBeRequired):
		return Errorf(InvalidRequest, "limits: in a sale with the setting shop, only the identity email can be "+
			"required, because the shop learns the card and the address only when the buyer pays")
	case s.Shop.ShipTo == "" && s.Shop.Shipping != 0:
		return Errorf(InvalidRequest, "shop.shipping_minor needs at least one country in shop.ship_to")
	}
	return CheckRange("shop.shipping_minor", s.Shop.Shipping, 0, MaxPrice)
}

// DefaultLimits returns the limits that the sale gets if it has none of its own. A sale in the shop applies its limit
// per buyer to each mailbox and to each card too. Other sales have no default limits.
func (s Settings) DefaultLimits() Limits {
	if !s.Shop.Enabled || s.LimitPerBuyer == 0 {
		return Limits{}
	}
	return Limits{{By: EmailIdentity, Units: s.LimitPerBuyer}, {By: CardIdentity, Units: s.LimitPerBuyer}}
}

// limitsAfterChange returns the limits for the sale's new settings. Default limits follow the new settings. But after
// the sale's first order, limits can no longer be added or removed.
func (s Sale) limitsAfterChange(to Settings) Limits {
	isDefault := !to.Limits.Any() || to.Limits == s.Limits && s.Limits == s.DefaultLimits()
	if isDefault && (s.Totals.Orders() == 0 || s.Limits.differOnlyInUnits(to.DefaultLimits())) {
		return to.DefaultLimits()
	}
	return to.Limits
}
