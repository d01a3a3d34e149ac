package sale

import (
	"cmp"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// These constants limit what API callers may send.
const (
	MaxSlug      = 64
	MaxText      = 255 // the maximum length in bytes of a text field, such as a SKU, buyer ID, title or note
	MaxItems     = 5_000
	MaxPools     = 100
	MaxItemPools = 5
	MaxLines     = 20
	MaxQuantity  = 10_000 // the maximum units in one order; keeps totals small enough to be exact in JavaScript
	MaxStock     = 1_000_000_000
	MaxPrice     = 100_000_000_000
	MaxAmount    = 2 * MaxPrice * MaxQuantity // twice the highest order total, which leaves room for tax
	MaxSeconds   = 365 * 24 * 60 * 60         // the maximum length of a payment window or a grace period

	// MaxWaiting is the maximum number of waiting orders in one sale.
	MaxWaiting = 2_000_000
	// MaxBuyerWaiting is the maximum number of waiting orders that one buyer may have in a sale.
	MaxBuyerWaiting = 100
	// MaxGroups is the maximum number of groups on a waiting list. Waiting orders with the same SKUs and quantities
	// form one group.
	MaxGroups = 10_000
	// FewUnits defines a small order: an order for one item with at most this quantity. A small order may join the
	// waiting list even if the list already has MaxGroups groups.
	FewUnits = 4

	MaxChances = 100

	MaxDescription = 4 << 10
	MaxURL         = 1 << 10

	MaxMetadataKeys  = 20
	MaxMetadataBytes = 1 << 10 // the total size of all keys and values

	// MaxPayments is the maximum number of payments of one order, and also the maximum number of its refunds. The limit
	// is needed because every change to an order writes all of its payments and refunds to the journal again.
	MaxPayments = 100

	// MaxEndedOrders is the maximum number of expired, cancelled or failed orders that one buyer may have in a sale.
	MaxEndedOrders = 100
)

// ValidSlug reports whether text is a valid slug for a sale.
func ValidSlug(text string) bool {
	return text != "" && len(text) <= MaxSlug && !strings.ContainsFunc(text, outsideSlug)
}

func outsideSlug(r rune) bool {
	return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9')
}

// CheckName validates an identifier, such as a SKU or a buyer ID. It works like [CheckText], but also rejects "".
func CheckName(field, text string) error {
	if text == "" {
		return Errorf(InvalidRequest, "%s is required", field)
	}
	return CheckText(field, text)
}

// checkPathName validates an identifier that is also used as a segment of URL paths.
func checkPathName(field, text string) error {
	if text == "/" || text == "." || text == ".." {
		return Errorf(InvalidRequest, "%s cannot be %q, because that value does not work in a URL path", field, text)
	}
	return CheckName(field, text)
}

// CheckText validates the length and the characters of a text field. The gate relies on this check, because the gate's
// Lua scripts use control characters to separate fields.
func CheckText(field, text string) error {
	switch {
	case len(text) > MaxText:
		return Errorf(InvalidRequest, "%s is %d bytes long; the maximum is %d", field, len(text), MaxText)
	case !utf8.ValidString(text):
		return Errorf(InvalidRequest, "%s is not valid UTF-8", field)
	case strings.ContainsFunc(text, unicode.IsControl):
		return Errorf(InvalidRequest, "%s must not contain control characters", field)
	}
	return nil
}

func checkDescription(text string) error {
	isForbidden := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' }
	switch {
	case len(text) > MaxDescription:
		return Errorf(InvalidRequest, "description is %d bytes long; the maximum is %d", len(text), MaxDescription)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, isForbidden):
		return Errorf(InvalidRequest, "description must be UTF-8, with no control characters but line breaks and tabs")
	}
	return nil
}

// CheckImageURL validates the address of a picture. The address may be empty.
func CheckImageURL(text string) error {
	if text == "" {
		return nil
	}
	u, err := url.Parse(text)
	switch {
	case len(text) > MaxURL:
		return Errorf(InvalidRequest, "image_url is %d bytes long; the maximum is %d", len(text), MaxURL)
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || !utf8.ValidString(text):
		return Errorf(InvalidRequest, "image_url must be a full address that starts with https:// or http://")
	case u.User != nil:
		return Errorf(InvalidRequest, "image_url is public, so it must not contain a user name or a password")
	}
	return nil
}

// CheckRange checks that n is between lowest and highest, inclusive.
func CheckRange(field string, n, lowest, highest int64) error {
	if n < lowest || n > highest {
		return Errorf(InvalidRequest, "%s must be from %d to %d, not %d", field, lowest, highest, n)
	}
	return nil
}

// ParseTime parses an RFC 3339 time, which must include a UTC offset.
func ParseTime(field, text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		const detail = "%s must be a time with a UTC offset, such as 2027-03-01T10:00:00+01:00"
		return t, Errorf(InvalidRequest, detail, field)
	}
	t = Instant(t)
	if t.Year() < 1971 || t.Year() > 9998 {
		return t, Errorf(InvalidRequest, "%s must be in the years 1971 to 9998", field)
	}
	return t, nil
}

// Instant returns t in the form that MySQL and Redis store: in UTC, truncated to milliseconds.
func Instant(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// Check validates the settings. It does not check that the sale's times are in the right order.
func (s Settings) Check() error {
	if !ValidSlug(s.Slug) {
		return Errorf(InvalidRequest, "slug must be 1 to %d characters long and contain only a-z, 0-9 and -", MaxSlug)
	}
	if len(s.Currency) != 3 || strings.ContainsFunc(s.Currency, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return Errorf(InvalidRequest, "currency must be three capital letters, such as EUR")
	}
	return cmp.Or(
		CheckText("title", s.Title),
		checkDescription(s.Description),
		CheckImageURL(s.ImageURL),
		CheckRange("limit_per_buyer", s.LimitPerBuyer, 0, MaxStock),
		CheckRange("max_lines", s.MaxLines, 1, MaxLines),
		CheckRange("payment_window_seconds", s.PaymentWindow, 0, MaxSeconds),
		CheckRange("payment_grace_seconds", s.PaymentGrace, 0, MaxSeconds),
		s.checkWaitlist(),
		s.checkShop(),
	)
}

func (i Item) Check() error {
	return cmp.Or(
		checkPathName("sku", i.SKU),
		CheckText("name", i.Name),
		CheckRange("price_minor", i.Price, 0, MaxPrice),
		CheckRange("stock", i.Stock, 0, MaxStock),
		CheckRange("regular_price_minor", i.RegularPrice, 0, MaxPrice),
		CheckImageURL(i.ImageURL),
		CheckRange("limit_per_buyer", i.LimitPerBuyer, 0, MaxStock),
	)
}
