package chaos_test

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// placesOf returns the place (the rank) of each lot in a sale's draw. It computes the places from the draw's public
// data, without using Doorbuster's draw code.
func (s *stack) placesOf(slug string) map[string]int64 {
	door := s.doors[0].Anyone
	draw := rig.Decode[wire.Draw](door.Get("/v1/sales/" + slug + "/draw"))
	list := door.Get("/v1/sales/" + slug + "/draw/list").Is("200").Body
	secret := rig.Must(hex.DecodeString(draw.Secret))(s.t)
	rig.Equal(s.t, "the commitment of "+slug, fmt.Sprintf("%x", sha256.Sum256(secret)), s.clients.commitments[slug])
	listHash := sha256.Sum256([]byte(list))
	seed := sha256.Sum256(append(secret, listHash[:]...))

	numbers := map[string]string{}
	for line := range strings.Lines(list) {
		var lot string
		var chances int
		rig.Must(fmt.Sscan(line, &lot, &chances))(s.t)
		numbers[lot] = "z"
		for k := 1; k <= chances; k++ {
			number := sha256.Sum256(fmt.Appendf(seed[:], "%s:%d", lot, k))
			numbers[lot] = min(numbers[lot], hex.EncodeToString(number[:]))
		}
	}
	byNumber := func(a, b string) int { return strings.Compare(numbers[a], numbers[b]) }
	places := map[string]int64{}
	for i, lot := range slices.SortedFunc(maps.Keys(numbers), byNumber) {
		places[lot] = int64(i + 1)
	}
	return places
}

// checkDraws checks each order's place (rank) in the draw. The draw gives a place to each buyer's lot, and the buyer's
// orders must show that place. checkDraws returns a summary.
func (s *stack) checkDraws(histories map[sale.OrderID][]wire.Order) string {
	draws := map[string]map[string]int64{}
	for slug := range s.clients.commitments {
		draws[slug] = s.placesOf(slug)
	}
	placed, missed := 0, 0
	for _, history := range histories {
		o := history[len(history)-1]
		places, hasDraw := draws[o.Sale]
		inTime := hasDraw && o.CreatedAt < s.clients.sales[o.Sale].DrawAt
		switch {
		case o.Place != 0 && (!inTime || o.Place != places[o.Lot]):
			s.t.Errorf("the draw gives place %d to the lot of %+v", places[o.Lot], o)
		case o.Place != 0:
			placed++
		case inTime && history[0].Status.Holds():
			s.t.Errorf("%+v got units before the draw", history[0])
		case inTime && history[0].Status == sale.Waiting && o.Status != sale.Cancelled && places[o.Lot] == 0:
			// This order was left out of the draw, because two faults happened together. The door could not write the
			// order's receipt to MySQL in time, and Redis lost the order.
			missed++
		}
	}
	if placed < 10 || missed > placed/50 {
		s.t.Errorf("%d orders got places, and %d orders that entered in time were left out of the draw", placed, missed)
	}
	return fmt.Sprintf("%d draws with %d places and %d entries that were left out", len(draws), placed, missed)
}
