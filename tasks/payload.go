package tasks

import (
	"fmt"
	"strings"

	"doorbuster/internal/codec"
)

// Describe words a payload for asynq's web UI. It names no buyer.
func Describe(_ string, payload []byte) string {
	task, err := codec.ReadTask(payload)
	if err != nil {
		return fmt.Sprintf("%d bytes that cannot be decoded: %v", len(payload), err)
	}
	const shown = 5
	var ids []string
	for _, o := range task.Orders[:min(shown, len(task.Orders))] {
		ids = append(ids, string(o.ID))
	}
	if len(task.Orders) > shown {
		ids = append(ids, "…")
	}
	return fmt.Sprintf("%d orders: %s", len(task.Orders), strings.Join(ids, ", "))
}
