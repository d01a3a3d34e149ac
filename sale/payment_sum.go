package sale

import (
	"fmt"
	"strconv"
)

// Sum is a non-negative total of money in minor units. With the maximum prices and stock, a total can overflow an
// int64, so Sum stores it as high*sumBase + low.
type Sum struct{ high, low int64 }

const (
	sumDigits = 18
	sumBase   = 1e18
)

// SumOf returns a Sum with the given amount as its value.
func SumOf(amount int64) (s Sum) {
	s.Add(amount)
	return s
}

// Add adds an amount, which may be negative.
func (s *Sum) Add(amount int64) {
	s.low += amount
	s.high += s.low / sumBase
	s.low %= sumBase
	if s.low < 0 {
		s.high--
		s.low += sumBase
	}
}

func (s Sum) String() string {
	if s.high == 0 {
		return strconv.FormatInt(s.low, 10)
	}
	return fmt.Sprintf("%d%0*d", s.high, sumDigits, s.low)
}

// MarshalJSON writes the sum as a JSON number, without rounding.
func (s Sum) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalJSON parses a JSON integer.
func (s *Sum) UnmarshalJSON(digits []byte) (err error) {
	*s, err = ParseSum(string(digits))
	return err
}

// ParseSum parses the decimal digits that [Sum.String] returns.
func ParseSum(digits string) (Sum, error) {
	cut := max(0, len(digits)-sumDigits)
	high, err := strconv.ParseInt("0"+digits[:cut], 10, 64)
	if err != nil {
		return Sum{}, err
	}
	low, err := strconv.ParseInt(digits[cut:], 10, 64)
	if err != nil {
		return Sum{}, err
	}
	return Sum{high: high, low: low}, nil
}
