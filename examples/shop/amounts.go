package main

import (
	"fmt"
	"strings"
)

// toStripe converts an amount from Doorbuster's minor units, which follow ISO 4217, to Stripe's units. The units differ
// for only three currencies.
func toStripe(minor int64, currency string) (int64, error) {
	switch strings.ToUpper(currency) {
	case "ISK", "UGX": // these currencies have no decimals in ISO 4217, but two at Stripe
		return minor * 100, nil
	case "MGA": // this currency has two decimals in ISO 4217, but none at Stripe
		if minor%100 != 0 {
			detail := fmt.Sprintf("Stripe can charge only whole ariary, but the amount is %d.%02d MGA",
				minor/100, minor%100)
			return 0, &refusal{detail: detail, permanent: true}
		}
		return minor / 100, nil
	}
	return minor, nil
}

// fromStripe converts an amount from Stripe's units to Doorbuster's minor units, and rounds up. Rounding down could
// make a fully paid order look underpaid, because the paid amount and the discount are converted separately and then
// added.
func fromStripe(amount int64, currency string) int64 {
	switch strings.ToUpper(currency) {
	case "ISK", "UGX":
		return (amount + 99) / 100
	case "MGA":
		return amount * 100
	}
	return amount
}
