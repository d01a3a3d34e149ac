package batch_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"doorbuster/internal/batch"
)

func TestSplitKeepsEveryItemAndFillsEachChunkWithinItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOf(rapid.IntRange(0, 15)).Draw(t, "weights")
		maxItems, limit := rapid.IntRange(1, 6).Draw(t, "maxItems"), rapid.IntRange(0, 30).Draw(t, "limit")
		var joined []int
		for chunk := range batch.Split(weights, maxItems, limit, func(weight *int) int { return *weight }) {
			total := 0
			for _, weight := range chunk {
				total += weight
			}
			joined = append(joined, chunk...)
			if len(chunk) == 0 || len(chunk) > maxItems || len(chunk) > 1 && total > limit {
				t.Fatalf("the chunk %v is empty or exceeds a limit", chunk)
			}
			if len(joined) < len(weights) && len(chunk) < maxItems && total+weights[len(joined)] <= limit {
				t.Fatalf("the chunk %v had room for the next item", chunk)
			}
		}
		if !slices.Equal(joined, weights) {
			t.Fatalf("the chunks contain %v", joined)
		}
	})
}
