package sale

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// OrderID is a sale's slug, a dot, and a key of 30 characters: 48 bits of a
// hash of the buyer, then 128 bits of a hash of the whole request's identity.
// A buyer's ids share a prefix, so that one index on id also finds a buyer's
// orders.
type OrderID string

const (
	buyerHashBytes   = 6
	requestHashBytes = 16
)

// KeyLength is the length of the part of an order's id that follows the dot.
const KeyLength = 30

// NewOrderID derives the id that every retry of one request gets.
func NewOrderID(slug, buyer, idempotencyKey string) OrderID {
	var buffer [MaxSlug + 1 + KeyLength]byte
	digest := hash(slug, buyer, idempotencyKey)
	id := appendBuyerPrefix(buffer[:0], slug, buyer)
	return OrderID(base64.RawURLEncoding.AppendEncode(id, digest[:requestHashBytes]))
}

// BuyerPrefix returns what the ids of a buyer's orders in a sale begin with.
// Two buyers may share a prefix, though rarely.
func BuyerPrefix(slug, buyer string) string {
	return string(appendBuyerPrefix(nil, slug, buyer))
}

func appendBuyerPrefix(b []byte, slug, buyer string) []byte {
	buyerHash := hash(slug, buyer)
	b = append(b, slug...)
	b = append(b, '.')
	return base64.RawURLEncoding.AppendEncode(b, buyerHash[:buyerHashBytes])
}

// hash delimits the parts with NUL, which none of them may contain.
func hash(parts ...string) [sha256.Size]byte {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(text, part...)
		text = append(text, 0)
	}
	return sha256.Sum256(text)
}

// ParseOrderID checks that text has the form of an id.
func ParseOrderID(text string) (OrderID, error) {
	slug, key, _ := strings.Cut(text, ".")
	if !ValidSlug(slug) || len(key) != KeyLength || strings.ContainsFunc(key, outsideBase64) {
		return "", ErrOrderNotFound
	}
	return OrderID(text), nil
}

func outsideBase64(r rune) bool {
	return outsideSlug(r) && r != '_' && (r < 'A' || r > 'Z')
}

// JoinOrderID is the inverse of [OrderID.Sale] and [OrderID.Key].
func JoinOrderID(slug, key string) OrderID { return OrderID(slug + "." + key) }

// Sale returns the slug of the order's sale.
func (id OrderID) Sale() string { return string(id[:len(id)-KeyLength-1]) }

// Key returns the part of the id that is unique within the sale.
func (id OrderID) Key() string { return string(id[len(id)-KeyLength:]) }

// BuyerPrefix returns the prefix that the id shares with its buyer's others.
func (id OrderID) BuyerPrefix() string {
	return string(id[:len(id)-base64.RawURLEncoding.EncodedLen(requestHashBytes)])
}
