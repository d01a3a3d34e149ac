package sale

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
)

// Lot is a buyer's anonymous number in a draw. It is a keyed hash of the buyer's ID, so it does not reveal the buyer.
type Lot [16]byte

// ParseLot parses a lot that is written as 32 hex digits.
func ParseLot(text string) (lot Lot, err error) {
	digits, err := hex.DecodeString(text)
	if err != nil || len(digits) != len(lot) {
		return lot, fmt.Errorf("%.80q is not a valid lot; a lot must be 32 hex digits", text)
	}
	return Lot(digits), nil
}

// Entrant is one buyer in a draw. The field Chances is the buyer's weight. A buyer with a higher weight is more likely
// to rank near the top of the draw's result.
type Entrant struct {
	Lot     Lot
	Chances uint8
}

// DrawList contains the entrants of a draw, sorted by lot. Each lot appears once.
type DrawList []Entrant

// NewDrawList builds a draw's list. The argument contains one entrant for each waiting order, so a buyer may appear
// several times. For each buyer, the result keeps only the entrant with the highest value of Chances (the weight in the
// draw).
func NewDrawList(entrants []Entrant) DrawList {
	slices.SortFunc(entrants, func(a, b Entrant) int {
		return cmp.Or(bytes.Compare(a.Lot[:], b.Lot[:]), cmp.Compare(b.Chances, a.Chances))
	})
	return slices.CompactFunc(entrants, func(a, b Entrant) bool { return a.Lot == b.Lot })
}

// MaxListBytes is the maximum size of a draw list's text. It allows twice as many entrants as [MaxWaiting], which is
// the limit on waiting orders. The extra space is needed because some orders may still be recorded after the waiting
// list has reached that limit.
const MaxListBytes = 2 * MaxWaiting * len("0123456789abcdef0123456789abcdef 100\n")

// Text returns the list in its published format, with one lot and its chances on each line of text.
func (l DrawList) Text() []byte {
	text := make([]byte, 0, 36*len(l))
	for _, e := range l {
		text = e.appendLine(text)
	}
	return text
}

func (e Entrant) appendLine(text []byte) []byte {
	text = hex.AppendEncode(text, e.Lot[:])
	text = append(text, ' ')
	text = strconv.AppendUint(text, uint64(e.Chances), 10)
	return append(text, '\n')
}

// ParseDrawList parses a draw list. The text must be exactly as [DrawList.Text] writes it.
func ParseDrawList(text []byte) (DrawList, error) {
	list := make(DrawList, 0, bytes.Count(text, []byte("\n")))
	var rewritten []byte
	for line := range bytes.Lines(text) {
		digits, number, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
		lot, lotErr := ParseLot(string(digits))
		chances, err := strconv.ParseUint(string(number), 10, 8)
		e := Entrant{Lot: lot, Chances: uint8(chances)}
		rewritten = e.appendLine(rewritten[:0])
		if lotErr != nil || err != nil || chances < 1 || chances > MaxChances || !bytes.Equal(rewritten, line) {
			const format = "line %d of the list must be a lot, a space and a number of chances from 1 to %d"
			return nil, fmt.Errorf(format, len(list)+1, MaxChances)
		}
		if len(list) > 0 && bytes.Compare(list[len(list)-1].Lot[:], lot[:]) >= 0 {
			return nil, fmt.Errorf("line %d of the list is not sorted by lot, or repeats a lot", len(list)+1)
		}
		list = append(list, e)
	}
	return list, nil
}

// Index returns the index of the lot in the list, and whether the list contains the lot.
func (l DrawList) Index(lot Lot) (i int, found bool) {
	return slices.BinarySearchFunc(l, lot, func(e Entrant, lot Lot) int { return bytes.Compare(e.Lot[:], lot[:]) })
}

// HashOf returns the SHA-256 of the bytes, in hex.
func HashOf(content []byte) string {
	digest := sha256.Sum256(content)
	return hex.EncodeToString(digest[:])
}

// Seed is the value from which the entrants' random numbers are computed. It is a hash of the draw's secret and of the
// whole list of entrants.
type Seed [sha256.Size]byte

// Verify checks a draw that has been made, and returns the parsed list of entrants and the seed. The argument "text" is
// the unparsed list, and its SHA-256 must equal d.ListHash. The SHA-256 of d.Secret must equal d.Commitment.
func (d Draw) Verify(text []byte) (DrawList, Seed, error) {
	secret, err := hex.DecodeString(d.Secret)
	switch {
	case err != nil || len(secret) != sha256.Size || hex.EncodeToString(secret) != d.Secret:
		return nil, Seed{}, fmt.Errorf("the secret %.80q is not 64 lower-case hex digits", d.Secret)
	case HashOf(secret) != d.Commitment:
		return nil, Seed{}, fmt.Errorf("the field 'commitment' contains the hash that was published "+
			"before the draw, but the secret's SHA-256 (%s) does not match commitment", HashOf(secret))
	}
	listHash := sha256.Sum256(text)
	if hex.EncodeToString(listHash[:]) != d.ListHash {
		return nil, Seed{}, fmt.Errorf("the list's SHA-256 is %x, which does not match list_sha256", listHash)
	}
	list, err := ParseDrawList(text)
	if err != nil {
		return nil, Seed{}, err
	}
	if int64(len(list)) != d.Lots {
		return nil, Seed{}, fmt.Errorf("the list contains %d lots, but the field 'lots' is %d", len(list), d.Lots)
	}
	return list, sha256.Sum256(append(secret, listHash[:]...)), nil
}

// The method "number" computes one hash for each of the entrant's chances, and returns the lowest hash. This hash is
// the entrant's random number in the draw.
func (s Seed) number(e Entrant) (lowest [sha256.Size]byte) {
	var buffer [len(s) + 2*len(e.Lot) + len(":100")]byte
	start := append(buffer[:0], s[:]...)
	start = hex.AppendEncode(start, e.Lot[:])
	start = append(start, ':')
	for chance := 1; chance <= int(e.Chances); chance++ {
		number := sha256.Sum256(strconv.AppendInt(start, int64(chance), 10))
		if chance == 1 || bytes.Compare(number[:], lowest[:]) < 0 {
			lowest = number
		}
	}
	return lowest
}

// Places returns each entrant's rank in the draw's result. The result has the same indexes as the list. The entrant
// with the lowest random number gets rank 1.
func (l DrawList) Places(seed Seed) []int32 {
	type drawn struct {
		number [sha256.Size]byte
		index  int32
	}
	numbers := make([]drawn, len(l))
	for i, e := range l {
		numbers[i] = drawn{number: seed.number(e), index: int32(i)}
	}
	slices.SortFunc(numbers, func(a, b drawn) int { return bytes.Compare(a.number[:], b.number[:]) })
	places := make([]int32, len(l))
	for i, d := range numbers {
		places[d.index] = int32(i + 1)
	}
	return places
}
