package batch

import "iter"

// Fit returns how many of the first items have a total weight of at most limit. The first item always counts, even if
// it is too heavy, so that the caller makes progress.
func Fit[T any](items []T, limit int, weigh func(*T) int) int {
	total := 0
	for i := range items {
		total += weigh(&items[i])
		if total > limit && i > 0 {
			return i
		}
	}
	return len(items)
}

// Split cuts items into consecutive chunks. Each chunk has at most maxItems items, and as many as [Fit] allows.
func Split[T any](items []T, maxItems, limit int, weigh func(*T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for rest := items; len(rest) > 0; {
			n := Fit(rest[:min(maxItems, len(rest))], limit, weigh)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
