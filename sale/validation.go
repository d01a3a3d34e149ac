package sale

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The limits on what callers may send.
const (
	MaxSlug      = 64
	MaxText      = 255 // bytes in a SKU, buyer, key, reference, title, name or note
	MaxItems     = 5_000
	MaxPools     = 100
	MaxItemPools = 5
	MaxLines     = 20
	MaxQuantity  = 10_000 // of a whole order, which keeps its total exact in JavaScript too
	MaxStock     = 1_000_000_000
	MaxPrice     = 100_000_000_000
	MaxAmount    = 2 * MaxPrice * MaxQuantity // the dearest order, with room for tax
	MaxSeconds   = 365 * 24 * 60 * 60         // of a payment window or grace

	MaxWaiting = 2_000_000 // orders in a sale
	MaxGroups  = 10_000    // different things that they wait for, apart from up to FewUnits of one item
	FewUnits   = 4
	MaxChances = 100

	MaxMetadataKeys  = 20
	MaxMetadataBytes = 1 << 10 // of its keys and values

	// MaxPayments bounds an order's payments, and also its refunds. Each change of an order repeats them all.
	MaxPayments = 100

	// MaxEndedOrders bounds one buyer's orders in a sale that hold no units.
	MaxEndedOrders = 100
)

// ValidSlug reports whether text can name a sale.
func ValidSlug(text string) bool {
	return text != "" && len(text) <= MaxSlug && !strings.ContainsFunc(text, outsideSlug)
}

func outsideSlug(r rune) bool {
	return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9')
}

// CheckName checks text that identifies something, and so cannot be empty.
func CheckName(field, text string) error {
	if text == "" {
		return Errorf(InvalidRequest, "%s is required", field)
	}
	return CheckText(field, text)
}

// checkPathName checks a name that is also a part of URLs.
func checkPathName(field, text string) error {
	if text == "/" || text == "." || text == ".." {
		return Errorf(InvalidRequest, "%s cannot be %q, which a URL cannot name", field, text)
	}
	return CheckName(field, text)
}

// CheckText checks a caller's text. The gate relies on it: its scripts
// separate fields with control characters.
func CheckText(field, text string) error {
	switch {
	case len(text) > MaxText:
		return Errorf(InvalidRequest, "%s is %d bytes long; the most is %d", field, len(text), MaxText)
	case !utf8.ValidString(text):
		return Errorf(InvalidRequest, "%s is not valid UTF-8", field)
	case strings.ContainsFunc(text, unicode.IsControl):
		return Errorf(InvalidRequest, "%s must not contain control characters", field)
	}
	return nil
}

// CheckRange checks that a number lies from least to most.
func CheckRange(field string, n, lowest, highest int64) error {
	if n < lowest || n > highest {
		return Errorf(InvalidRequest, "%s must be from %d to %d, not %d", field, lowest, highest, n)
	}
	return nil
}

// ParseTime reads an RFC 3339 time, which must have an offset.
func ParseTime(field, text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, Errorf(InvalidRequest, "%s must be a time with an offset, such as 2027-03-01T10:00:00+01:00", field)
	}
	t = Instant(t)
	if t.Year() < 1971 || t.Year() > 9998 {
		return t, Errorf(InvalidRequest, "%s must lie in the years 1971 to 9998", field)
	}
	return t, nil
}

// Instant returns t as both stores keep it: in UTC, to the millisecond.
func Instant(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// Check checks all settings but the order of their times.
func (s Settings) Check() error {
	if !ValidSlug(s.Slug) {
		return Errorf(InvalidRequest, "slug must be 1 to %d of a-z, 0-9 and -", MaxSlug)
	}
	if len(s.Currency) != 3 || strings.ContainsFunc(s.Currency, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return Errorf(InvalidRequest, "currency must be three capital letters, such as EUR")
	}
	return cmp.Or(
		CheckText("title", s.Title),
		CheckRange("limit_per_buyer", s.LimitPerBuyer, 0, MaxStock),
		CheckRange("max_lines", s.MaxLines, 1, MaxLines),
		CheckRange("payment_window_seconds", s.PaymentWindow, 0, MaxSeconds),
		CheckRange("payment_grace_seconds", s.PaymentGrace, 0, MaxSeconds),
		s.checkWaitlist(),
	)
}

// Check checks the item.
func (i Item) Check() error {
	return cmp.Or(
		checkPathName("sku", i.SKU),
		CheckText("name", i.Name),
		CheckRange("price_minor", i.Price, 0, MaxPrice),
		CheckRange("stock", i.Stock, 0, MaxStock),
		CheckRange("limit_per_buyer", i.LimitPerBuyer, 0, MaxStock),
	)
}
