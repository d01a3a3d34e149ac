package main

import (
	"fmt"
	"strings"
)

// toStripe turns Doorbuster's minor units, which follow ISO 4217, into Stripe's units. Three currencies differ.
func toStripe(minor int64, currency string) (int64, error) {
	switch strings.ToUpper(currency) {
	case "ISK", "UGX": // no decimals in ISO 4217, two at Stripe
		return minor * 100, nil
	case "MGA": // two decimals in ISO 4217, none at Stripe
		if minor%100 != 0 {
			detail := fmt.Sprintf("Stripe charges only whole ariary, not %d.%02d MGA", minor/100, minor%100)
			return 0, &refusal{detail: detail, permanent: true}
		}
		return minor / 100, nil
	}
	return minor, nil
}

// fromStripe is the inverse of toStripe. It rounds up, so that an amount and a discount
// that make an order's total at Stripe never fall short of it here.
func fromStripe(amount int64, currency string) int64 {
	switch strings.ToUpper(currency) {
	case "ISK", "UGX":
		return (amount + 99) / 100
	case "MGA":
		return amount * 100
	}
	return amount
}
