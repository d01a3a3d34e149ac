package sale

import (
	"fmt"
	"strconv"
)

// Sum is a total of money, never below zero. Within the limits on price and
// stock it can outgrow an int64, so it has two parts.
type Sum struct{ high, low int64 }

const (
	sumDigits = 18
	sumBase   = 1e18
)

// SumOf returns the sum of one amount.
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

// MarshalJSON writes the sum as a number, with all its digits.
func (s Sum) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalJSON reads a whole number.
func (s *Sum) UnmarshalJSON(digits []byte) (err error) {
	*s, err = ParseSum(string(digits))
	return err
}

// ParseSum reads what [Sum.String] wrote.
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
