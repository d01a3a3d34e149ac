package sale

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// OrderID consists of a sale's slug, a dot, and a key of 30 characters. The key has two parts. The first part is a
// 48-bit hash of the buyer's ID. The second part is a 128-bit hash of the slug, the buyer's ID and the idempotency key.
// So in one sale, all of a buyer's order IDs have the same prefix, and the database can find them with its ID index.
type OrderID string

const (
	buyerHashBytes   = 6
	requestHashBytes = 16
)

// KeyLength is the length of the part of an order ID that follows the dot.
const KeyLength = 30

// RestLength is the length of the part of an order ID that follows the buyer's prefix (see [BuyerPrefix]).
const RestLength = 22

// NewOrderID computes the order ID for a request. Every retry of the request gets the same ID.
func NewOrderID(slug, buyer, idempotencyKey string) OrderID {
	var buffer [MaxSlug + 1 + KeyLength]byte
	digest := hash(slug, buyer, idempotencyKey)
	id := appendBuyerPrefix(buffer[:0], slug, buyer)
	return OrderID(base64.RawURLEncoding.AppendEncode(id, digest[:requestHashBytes]))
}

// BuyerPrefix returns the prefix shared by the IDs of all of a buyer's orders in a sale. In rare cases, two buyers have
// the same prefix.
func BuyerPrefix(slug, buyer string) string {
	return string(appendBuyerPrefix(nil, slug, buyer))
}

func appendBuyerPrefix(b []byte, slug, buyer string) []byte {
	buyerHash := hash(slug, buyer)
	b = append(b, slug...)
	b = append(b, '.')
	return base64.RawURLEncoding.AppendEncode(b, buyerHash[:buyerHashBytes])
}

// hash returns the SHA-256 of the parts. It ends each part with a NUL byte, so the parts must not contain NUL.
func hash(parts ...string) [sha256.Size]byte {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(text, part...)
		text = append(text, 0)
	}
	return sha256.Sum256(text)
}

// ParseOrderID checks that text is a well-formed order ID. It returns [ErrOrderNotFound] otherwise.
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

// JoinOrderID builds an order ID from the two parts that [OrderID.Sale] and [OrderID.Key] return.
func JoinOrderID(slug, key string) OrderID { return OrderID(slug + "." + key) }

// Sale returns the slug of the order's sale.
func (id OrderID) Sale() string { return string(id[:len(id)-KeyLength-1]) }

// Key returns the part of the ID after the dot, which is unique within the sale.
func (id OrderID) Key() string { return string(id[len(id)-KeyLength:]) }

// BuyerPrefix returns the prefix that this ID shares with the IDs of the same buyer's other orders in the sale.
func (id OrderID) BuyerPrefix() string {
	return string(id[:len(id)-RestLength])
}
