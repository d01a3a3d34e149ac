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
	s.high, s.low = s.high+s.low/sumBase, s.low%sumBase
	if s.low < 0 {
		s.high, s.low = s.high-1, s.low+sumBase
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
	cut := max(0, len(digits)-sumDigits)
	if s.high = 0; cut > 0 {
		s.high, err = strconv.ParseInt(string(digits[:cut]), 10, 64)
	}
	if err == nil {
		s.low, err = strconv.ParseInt(string(digits[cut:]), 10, 64)
	}
	return err
}
