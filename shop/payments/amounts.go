package payments

import (
	"fmt"
	"strings"

	"doorbuster/internal/money"
)

// toStripe converts an amount from Doorbuster's minor units, which follow ISO 4217, to Stripe's units. The units differ
// for only three currencies.
func toStripe(minor int64, currency string) (int64, error) {
	switch strings.ToUpper(currency) {
	case "ISK", "UGX": // these currencies have no decimals in ISO 4217, but two at Stripe
		return minor * 100, nil
	case "MGA": // this currency has two decimals in ISO 4217, but none at Stripe
		if minor%100 != 0 {
			return 0, fmt.Errorf(
				"%w: it takes only whole ariary, but the amount is %s",
				ErrRefused,
				money.Format(minor, "MGA"),
			)
		}
		return minor / 100, nil
	}
	return minor, nil
}

// fromStripe converts an amount from Stripe's units to Doorbuster's minor units, and rounds up.
func fromStripe(amount int64, currency string) int64 {
	switch strings.ToUpper(currency) {
	case "ISK", "UGX":
		return (amount + 99) / 100
	case "MGA":
		return amount * 100
	}
	return amount
}
