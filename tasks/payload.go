package tasks

import (
	"fmt"
	"strings"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// Decode returns the reservations that a task carries.
func Decode(payload []byte) ([]sale.Order, error) { return codec.Task(string(payload)) }

// Describe words a payload for asynq's web UI. It names no buyer.
func Describe(_ string, payload []byte) string {
	orders, err := Decode(payload)
	if err != nil {
		return fmt.Sprintf("%d bytes that cannot be decoded: %v", len(payload), err)
	}
	const shown = 5
	var ids []string
	for _, o := range orders[:min(shown, len(orders))] {
		ids = append(ids, string(o.ID))
	}
	if len(orders) > shown {
		ids = append(ids, "…")
	}
	return fmt.Sprintf("%d orders: %s", len(orders), strings.Join(ids, ", "))
}
