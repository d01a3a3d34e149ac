package sale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// MaxLimits is the maximum number of entries in a sale's list of limits.
	MaxLimits = 5
	// BuyerIdentity is the name that makes a limit count by the buyer's ID.
	BuyerIdentity = "buyer"
)

// Limit is the maximum number of units for all orders that have the same identity, such as the same phone number.
type Limit struct {
	By       string // the name of an identity, or [BuyerIdentity]
	Series   string // if this is set, all sales with the same Series and By share one count
	Units    int64
	Required bool // true if an order without the identity is refused
}

// String describes the limit for people, as in "2 by phone in the series january".
func (l Limit) String() string {
	text := fmt.Sprintf("%d by %s", l.Units, l.By)
	if l.Series != "" {
		text += " in the series " + l.Series
	}
	return text
}

// Exceeded returns the error for an order that would exceed the limit. Do not show this error to a buyer, because a
// buyer who cheats could learn from it which identity to change. Buyers get [ErrLimitExceeded].
func (l Limit) Exceeded() *Error {
	return &Error{Code: LimitReached, Detail: "the order would exceed the limit of " + l.String()}
}

// ErrLimitExceeded is the error for a buyer whose order would exceed one of the sale's [Limits].
var ErrLimitExceeded = &Error{Code: LimitReached, Detail: "the order would exceed one of the sale's limits"}

func (l Limit) check() error {
	switch {
	case !validIdentityName(l.By):
		return Errorf(InvalidRequest, "by %s", identityNameRule)
	case l.By == BuyerIdentity && l.Series == "":
		return Errorf(InvalidRequest, "series is required for a limit by buyer; within one sale, use limit_per_buyer")
	case len(l.Series) > MaxSlug:
		return Errorf(InvalidRequest, "series is %d bytes long; the maximum is %d", len(l.Series), MaxSlug)
	}
	return cmp.Or(CheckText("series", l.Series), CheckRange("units", l.Units, 1, MaxStock))
}

// Limits is a sale's list of limits. The unused entries at the end are empty. The type is an array instead of a slice,
// so that [Settings] can be compared with ==.
type Limits [MaxLimits]Limit

// NewLimits validates a list of limits.
func NewLimits(list []Limit) (limits Limits, err error) {
	if len(list) > MaxLimits {
		return limits, Errorf(InvalidRequest, "limits has %d entries; the maximum is %d", len(list), MaxLimits)
	}
	for i, limit := range list {
		if err := limit.check(); err != nil {
			return limits, Errorf(InvalidRequest, "limits[%d].%v", i, err)
		}
		sharesCount := func(other Limit) bool { return other.By == limit.By && other.Series == limit.Series }
		if first := slices.IndexFunc(list, sharesCount); first < i {
			return limits, Errorf(InvalidRequest, "limits[%d] has the same 'by' and 'series' as limits[%d]", i, first)
		}
	}
	copy(limits[:], list)
	return limits, nil
}

// List returns the entries that are in use.
func (l *Limits) List() []Limit {
	n := 0
	for n < len(l) && l[n].By != "" {
		n++
	}
	return l[:n]
}

// Any reports whether the list contains a limit.
func (l *Limits) Any() bool { return l[0].By != "" }

// UseIdentities reports whether any limit counts by something other than the buyer's ID.
func (l *Limits) UseIdentities() bool {
	return slices.ContainsFunc(l.List(), func(limit Limit) bool { return limit.By != BuyerIdentity })
}

// String describes the limits for the admin log.
func (l Limits) String() string {
	var parts []string
	for _, limit := range l.List() {
		parts = append(parts, limit.String())
		if limit.Required {
			parts[len(parts)-1] += " (required)"
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// differOnlyInUnits reports whether two lists of limits are equal apart from their Units and their sequence.
func (l Limits) differOnlyInUnits(other Limits) bool {
	for i := range l {
		l[i].Units, other[i].Units = 0, 0
	}
	for _, limit := range l.List() {
		if !slices.Contains(other.List(), limit) {
			return false
		}
	}
	return len(l.List()) == len(other.List())
}

// Series returns the names of the series in which the sale's orders count. A rehearsal counts in no series.
func (s *Settings) Series() (names []string) {
	for _, limit := range s.Limits.List() {
		if limit.Series != "" && !s.Rehearsal {
			names = append(names, limit.Series)
		}
	}
	return names
}
