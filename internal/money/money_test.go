package money_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/internal/money"
)

func TestPricesAreReadExactlyOrNotAtAll(t *testing.T) {
	for _, c := range []struct{ text, currency, want string }{
		{"19.99", "EUR", "1999"}, {"19,99", "EUR", "1999"}, {"19,9", "EUR", "1990"}, {"19", "EUR", "1900"}, {".5", "EUR", "50"},
		{"0.29", "EUR", "29"}, {"1.1500", "EUR", "115"}, {"0,290", "EUR", "29"}, {"1299.000", "EUR", "129900"},
		{"1,299.00", "EUR", "129900"}, {"1.299,00", "EUR", "129900"}, {"1 299,5", "EUR", "129950"}, {"1'299", "CHF", "129900"},
		{"1,299,000", "EUR", "129900000"}, {"1,29,900.50", "INR", "12990050"},
		{"€19.99", "EUR", "1999"}, {"19,99\u00a0€", "EUR", "1999"}, {"eur 5", "EUR", "500"}, {"$5", "CAD", "500"},
		{"199,00 kr", "SEK", "19900"}, {"199,00 zł", "PLN", "19900"}, {"￥1200", "JPY", "1200"}, {"1200円", "JPY", "1200"},
		{"1299", "JPY", "1299"}, {"¥1,299", "JPY", "1299"}, {"1299.00", "JPY", "1299"},
		{"1.299", "KWD", "1299"}, {"1.5", "KWD", "1500"}, {"0,250", "KWD", "250"},

		{"1,299", "EUR", "ambiguous"}, {"1.299", "EUR", "ambiguous"}, {"1,299", "KWD", "ambiguous"}, {"1.000", "JPY", "ambiguous"},
		{"19.9901", "EUR", "2 decimals"}, {"19.5", "JPY", "whole"}, {"-5", "EUR", "negative"}, {"$5", "EUR", "EUR"}, {"5k", "EUR", "EUR"},
		{"1,2,3", "EUR", "not a number"}, {"1.299.00", "EUR", "not a number"}, {"free", "EUR", "not a number"}, {"1e3", "EUR", "scientific"},
		{strings.Repeat("9", 30), "EUR", "large"}, {"5", "QQQ", "price_minor"},
	} {
		minor, err := money.Reader{}.Price(c.text, c.currency)
		if err == nil && fmt.Sprint(minor) != c.want || err != nil && (c.want[0] <= '9' && len(strings.Fields(c.want)) == 1 || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s %s: got %d, %v; want %s", c.text, c.currency, minor, err, c.want)
		}
	}
}

func TestAmountsAreWrittenWithTheirCurrencysDecimals(t *testing.T) {
	got := fmt.Sprint([]string{money.Format(int64(5), "EUR"), money.Format(int64(1299), "JPY"), money.Format(int64(1299), "KWD")})
	if want := "[0.05 EUR 1299 JPY 1.299 KWD]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
