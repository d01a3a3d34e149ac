package money_test

import (
	"strings"
	"testing"

	"doorbuster/internal/money"
)

func TestPricesAreParsedExactlyOrRefused(t *testing.T) {
	for _, c := range []struct {
		text, currency string
		want           int64
	}{
		{text: "19.99", currency: "EUR", want: 1999},
		{text: "19,99", currency: "EUR", want: 1999},
		{text: "19,9", currency: "EUR", want: 1990},
		{text: "19", currency: "EUR", want: 1900},
		{text: ".5", currency: "EUR", want: 50},
		{text: "0.29", currency: "EUR", want: 29},
		{text: "1.1500", currency: "EUR", want: 115},
		{text: "0,290", currency: "EUR", want: 29},
		{text: "1299.000", currency: "EUR", want: 129900},
		{text: "1,299.00", currency: "EUR", want: 129900},
		{text: "1.299,00", currency: "EUR", want: 129900},
		{text: "1 299,5", currency: "EUR", want: 129950},
		{text: "1'299", currency: "CHF", want: 129900},
		{text: "1,299,000", currency: "EUR", want: 129900000},
		{text: "1,29,900.50", currency: "INR", want: 12990050},
		{text: "€19.99", currency: "EUR", want: 1999},
		{text: "19,99\u00a0€", currency: "EUR", want: 1999},
		{text: "eur 5", currency: "EUR", want: 500},
		{text: "$5", currency: "CAD", want: 500},
		{text: "199,00 kr", currency: "SEK", want: 19900},
		{text: "199,00 zł", currency: "PLN", want: 19900},
		{text: "￥1200", currency: "JPY", want: 1200},
		{text: "1200円", currency: "JPY", want: 1200},
		{text: "1299", currency: "JPY", want: 1299},
		{text: "¥1,299", currency: "JPY", want: 1299},
		{text: "1299.00", currency: "JPY", want: 1299},
		{text: "1.299", currency: "KWD", want: 1299},
		{text: "1.5", currency: "KWD", want: 1500},
		{text: "0,250", currency: "KWD", want: 250},
		{text: "Rs.500", currency: "PKR", want: 50000},
		{text: "Rs.1500", currency: "PKR", want: 150000},
		{text: "Rs. 1,500.50", currency: "INR", want: 150050},
		{text: "Rs.500/-", currency: "INR", want: 50000},
		{text: "kr.50", currency: "DKK", want: 5000},
		{text: "Bs.50", currency: "BOB", want: 5000},
		{text: "S/.50", currency: "PEN", want: 5000},
		{text: "Fr. 20.–", currency: "CHF", want: 2000},
		{text: "199,00 kr.", currency: "DKK", want: 19900},
		{text: "kr. 199,00", currency: "DKK", want: 19900},
		{text: "199,- kr", currency: "NOK", want: 19900},
		{text: "35.949999999999", currency: "EUR", want: 3595},
		{text: "19.900000000001", currency: "EUR", want: 1990},
		{text: "1,299.9999999999998", currency: "JPY", want: 1300},
		{text: "１，２９９円", currency: "JPY", want: 1299},
		{text: "$5 USD", currency: "USD", want: 500},
	} {
		minor, err := money.Reader{}.Price(c.text, c.currency)
		if err != nil || minor != c.want {
			t.Errorf("%s %s: got %d, %v; want %d", c.text, c.currency, minor, err, c.want)
		}
	}

	for _, c := range []struct{ text, currency, says string }{
		{text: "1,299", currency: "EUR", says: "ambiguous"},
		{text: "1.299", currency: "EUR", says: "ambiguous"},
		{text: "1,299", currency: "KWD", says: "ambiguous"},
		{text: "1.000", currency: "JPY", says: "ambiguous"},
		{text: "19.9901", currency: "EUR", says: "2 decimal places"},
		{text: "19.999999", currency: "EUR", says: "2 decimal places"},
		{text: "3.3333333333333", currency: "EUR", says: "2 decimal places"},
		{text: "१९", currency: "INR", says: "the digits 0 to 9"},
		{text: "19.5", currency: "JPY", says: "whole"},
		{text: "-5", currency: "EUR", says: "negative"},
		{text: "$5", currency: "EUR", says: "EUR"},
		{text: "5k", currency: "EUR", says: "EUR"},
		{text: "1,2,3", currency: "EUR", says: "not a number"},
		{text: "1.299.00", currency: "EUR", says: "not a number"},
		{text: "free", currency: "EUR", says: "not a number"},
		{text: "1e3", currency: "EUR", says: "scientific"},
		{text: strings.Repeat("9", 30), currency: "EUR", says: "large"},
		{text: "5", currency: "QQQ", says: "ISO 4217"},
		{text: "$.50", currency: "USD", says: "ambiguous"},
		{text: "₹.500", currency: "INR", says: "ambiguous"},
		{text: "PKR.500", currency: "PKR", says: "ambiguous"},
		{text: "Rs .50", currency: "PKR", says: "ambiguous"},
		{text: "kr,50", currency: "DKK", says: "ambiguous"},
		{text: "Rs.500", currency: "EUR", says: "EUR"},
		{text: "50K", currency: "MMK", says: "thousands"},
		{text: "€-5", currency: "EUR", says: "negative"},
		{text: "5-", currency: "EUR", says: "negative"},
		{text: "(5.00)", currency: "EUR", says: "negative"},
		{text: "20%", currency: "EUR", says: "EUR"},
		{text: "20/kg", currency: "EUR", says: "EUR"},
	} {
		minor, err := money.Reader{}.Price(c.text, c.currency)
		if err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s %s: got %d, %v; want an error that says %q", c.text, c.currency, minor, err, c.says)
		}
	}
}

func TestTheAdviceForAnAmbiguousPriceShowsOnlyValidPrices(t *testing.T) {
	for _, c := range []struct{ text, currency, advice string }{
		{"1,299", "EUR", "write 1299 if the separator marks thousands; otherwise, write a price with at most 2"},
		{"1,290", "EUR", "write 1290 if the separator marks thousands, or 1.29 if"},
		{"1,299", "KWD", "write 1299 if the separator marks thousands, or 1.299 if"},
		{"1.000", "JPY", "write 1000 if the separator marks thousands, or 1 if"},
	} {
		_, err := money.Reader{}.Price(c.text, c.currency)
		if err == nil || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("%s %s: got %v, want the advice %q", c.text, c.currency, err, c.advice)
		}
	}
}

func TestACountThatMayBeAWeightIsRefused(t *testing.T) {
	for text, reader := range map[string]money.Reader{"2.500": {}, "2,500": {DecimalComma: true}} {
		if count, err := reader.Count(text); err == nil {
			t.Errorf("%s: got %d", text, count)
		}
		reader.DecimalComma = !reader.DecimalComma
		if count, err := reader.Count(text); err != nil || count != 2500 {
			t.Errorf("%s, with a thousands separator: got %d, %v", text, count, err)
		}
	}
}

func TestAmountsAreWrittenWithTheirCurrencysDecimals(t *testing.T) {
	for _, c := range []struct {
		minor          int64
		currency, want string
	}{
		{minor: 5, currency: "EUR", want: "0.05 EUR"},
		{minor: 1299, currency: "JPY", want: "1299 JPY"},
		{minor: 1299, currency: "KWD", want: "1.299 KWD"},
	} {
		if got := money.Format(c.minor, c.currency); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
