package sale

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"iter"
	"maps"
	"slices"
	"strings"
)

// An identity is a value by which the shop recognises a person, such as a verified phone number. The door replaces the
// value with a keyed hash at once, so the value reaches no store and no log.

const (
	MaxIdentities    = 5
	MaxIdentityName  = 32
	MaxIdentityValue = 1 << 10

	identityNameRule = "must be 1 to 32 characters long and contain only a-z and _"
)

func validIdentityName(name string) bool {
	isInvalid := func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') }
	return name != "" && len(name) <= MaxIdentityName && !strings.ContainsFunc(name, isInvalid)
}

// Identities is a set of hashed identities. Each identity has the form "name=hash". The identities are sorted and
// separated by spaces. An order can have several identities with one name, for example if it was paid with two cards.
type Identities string

// All yields each identity, in the form "name=hash".
func (ids Identities) All() iter.Seq[string] { return strings.FieldsSeq(string(ids)) }

// Valid reports whether the text has the correct form.
func (ids Identities) Valid() bool {
	for identity := range ids.All() {
		name, digest, _ := strings.Cut(identity, "=")
		if !validIdentityName(name) || digest == "" || strings.ContainsFunc(digest, outsideBase64) {
			return false
		}
	}
	return !strings.ContainsAny(string(ids), "\t\n")
}

func hasName(identity, name string) bool {
	return len(identity) > len(name) && identity[len(name)] == '=' && identity[:len(name)] == name
}

// The method "with" returns the union of two sets.
func (ids Identities) with(other Identities) Identities {
	all := slices.Sorted((ids + " " + other).All())
	return Identities(strings.Join(slices.Compact(all), " "))
}

// The method "missingFrom" returns the identities that the sale's limits count, and that the order does not have yet.
func (ids Identities) missingFrom(o Order, limits *Limits) (missing Identities) {
	for identity := range ids.All() {
		counts := func(limit Limit) bool { return hasName(identity, limit.By) }
		if slices.ContainsFunc(limits.List(), counts) &&
			!slices.Contains(slices.Collect(o.Identities.All()), identity) {
			missing = missing.with(Identities(identity))
		}
	}
	return missing
}

// Identification contains the identities that one request has sent.
type Identification struct {
	Identities Identities
	// KeyID identifies the secret with which the identities were hashed. It is empty if the request sent no identities.
	// It may also be [NoIdentityKey] or [BadIdentities], and Identities is then empty.
	KeyID string
}

const (
	// NoIdentityKey means that the request has identities, but the door has no secret with which to hash them.
	NoIdentityKey = "-"
	// BadIdentities means that the buyer's token has an invalid claim "identities". Such a claim causes an error only
	// in a sale with limits.
	BadIdentities = "!"
)

// ErrWrongIdentityKey is the error for a request whose identities cannot be compared with the identities in the sale.
// The client may retry, because another door may have the right secret.
var ErrWrongIdentityKey = &Error{
	Code:   Unavailable,
	Detail: "this door does not have the DOORBUSTER_IDENTITY_SECRET with which the sale was created",
}

// ErrNoIdentityKey is the error for an attempt to set a limit by identity in a process that has no identity secret.
var ErrNoIdentityKey = &Error{
	Code: InvalidRequest,
	Detail: "limits: a limit by identity needs a secret; " +
		"set DOORBUSTER_IDENTITY_SECRET for the doors and the admin listener, and restart them",
}

// IdentityKey hashes identities. The zero IdentityKey has no secret.
type IdentityKey struct {
	secret []byte
	id     string
}

// NewIdentityKey returns the key for a secret, which may be empty.
func NewIdentityKey(secret string) IdentityKey {
	if secret == "" {
		return IdentityKey{}
	}
	k := IdentityKey{secret: []byte(secret)}
	k.id = string(k.appendHash(nil, "", "")[:8])
	return k
}

// ID returns a short text that identifies the secret but does not reveal it. The ID is empty if there is no secret.
func (k IdentityKey) ID() string { return k.id }

func (k IdentityKey) appendHash(b []byte, name, value string) []byte {
	mac := hmac.New(sha256.New, k.secret)
	mac.Write([]byte(name + "\x00" + value))
	return base64.RawURLEncoding.AppendEncode(b, mac.Sum(nil)[:16])
}

// Identify validates and hashes the identities of a request. A nil value in the map means that the caller sent
// something other than a string. The errors never quote a value.
func (k IdentityKey) Identify(values map[string]*string) (Identification, error) {
	if len(values) == 0 {
		return Identification{}, nil
	}
	if len(values) > MaxIdentities {
		const detail = "identities has %d entries; the maximum is %d"
		return Identification{}, Errorf(InvalidRequest, detail, len(values), MaxIdentities)
	}
	text := make([]byte, 0, 128)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := checkIdentity(name, values[name]); err != nil {
			return Identification{}, err
		}
		text = append(append(append(text, ' '), name...), '=')
		text = k.appendHash(text, name, *values[name])
	}
	if k.id == "" {
		return Identification{KeyID: NoIdentityKey}, nil
	}
	return Identification{Identities: Identities(text[1:]), KeyID: k.id}, nil
}

func checkIdentity(name string, value *string) error {
	switch {
	case !validIdentityName(name):
		return Errorf(InvalidRequest, "identities: each name %s", identityNameRule)
	case name == BuyerIdentity:
		return Errorf(InvalidRequest, "identities.buyer is not allowed, because a limit by buyer uses the buyer's ID")
	case value == nil || *value == "" || len(*value) > MaxIdentityValue:
		return Errorf(InvalidRequest, "identities.%s must be a string of 1 to %d bytes", name, MaxIdentityValue)
	}
	return nil
}
