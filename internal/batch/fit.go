package batch

import "iter"

// Fit returns the length of the longest prefix of items whose total weight is at most limit. The first item is always
// included, even if it is too heavy, so that the caller makes progress.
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

// Split divides items into consecutive chunks. Each chunk has at most maxItems items, and a total weight of at most
// limit. An item that weighs more than limit forms its own chunk.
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
