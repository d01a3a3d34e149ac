package sale_test

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"doorbuster/sale"
)

// countWins simulates many draws, and returns how often each entrant won. The entrants are numbered by arrival, and
// chances[i] is the number of chances of entrant i. As in a real sale, the lots are random, and the draw's list is
// sorted by lot.
func countWins(chances []uint8, winners, draws int) []int {
	random := rand.NewChaCha8([32]byte{1})
	counts := make([]int, len(chances))
	for range draws {
		arrived := make([]sale.Entrant, len(chances))
		for i := range arrived {
			arrived[i].Chances = chances[i]
			_, _ = random.Read(arrived[i].Lot[:])
		}
		var seed sale.Seed
		_, _ = random.Read(seed[:])
		list := sale.NewDrawList(slices.Clone(arrived))
		places := list.Places(seed)
		for i, entrant := range arrived {
			if at, _ := list.Index(entrant.Lot); int(places[at]) <= winners {
				counts[i]++
			}
		}
	}
	return counts
}

func sum(counts []int) (total float64) {
	for _, n := range counts {
		total += float64(n)
	}
	return total
}

func TestTheTimeOfADrawEntryDoesNotChangeItsOdds(t *testing.T) {
	const entrants, winners, draws = 200, 20, 300
	counts := countWins(slices.Repeat([]uint8{1}, entrants), winners, draws)
	const expected = winners * draws / 10
	for tenth, part := range slices.Collect(slices.Chunk(counts, entrants/10)) {
		if math.Abs(sum(part)-expected) > 4*math.Sqrt(expected) {
			t.Errorf("tenth %d of the arrivals won %v times, not about %d", tenth+1, sum(part), expected)
		}
	}
}

func TestThreeChancesWinAboutThreeTimesAsOftenAsOne(t *testing.T) {
	const each, winners, draws = 200, 10, 300
	counts := countWins(append(slices.Repeat([]uint8{1}, each), slices.Repeat([]uint8{3}, each)...), winners, draws)
	if ratio := sum(counts[each:]) / sum(counts[:each]); ratio < 2.6 || ratio > 3.3 {
		t.Errorf("three chances won %.2f times as often as one chance", ratio)
	}
}

// The expected places were computed by a separate program, from the formula in docs/fairness.md.
func TestADrawFollowsThePublishedFormula(t *testing.T) {
	const text = `00000000000000000000000000000000 1
11111111111111111111111111111111 3
aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa 1
bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb 100
cccccccccccccccccccccccccccccccc 12
ffffffffffffffffffffffffffffffff 2
`
	secret := slices.Repeat([]byte{7}, 32)
	draw := sale.Draw{
		Secret:     hex.EncodeToString(secret),
		Commitment: sale.HashOf(secret),
		ListHash:   sale.HashOf([]byte(text)),
		Lots:       6,
	}
	list, seed, err := draw.Verify([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := list.Places(seed), []int32{6, 5, 4, 1, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("the places are %v, want %v", got, want)
	}
}
