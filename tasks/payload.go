package tasks

import (
	"fmt"
	"strconv"
	"strings"

	"doorbuster/internal/codec"
)

// ShopPrefix starts the type of every task of the shop. The payload of such a task is JSON without personal data.
const ShopPrefix = "shop:"

// Describe formats the payload of an asynq task for display in asynq's web UI. A valid payload is formatted as JSON,
// because the web UI pretty-prints JSON.
func Describe(taskType string, payload []byte) string {
	if strings.HasPrefix(taskType, ShopPrefix) {
		return string(payload)
	}
	if codec.IsLegacyTask(payload) {
		return "this task is from an earlier release; a worker will convert its orders into receipts"
	}
	task, err := codec.ReadTask(payload)
	if err != nil {
		return fmt.Sprintf("%d bytes that cannot be decoded: %v", len(payload), err)
	}
	var slugs, ids []string
	for _, part := range task.Sales {
		slugs = append(slugs, strconv.Quote(part.Slug))
		for id := range part.IDs() {
			ids = append(ids, strconv.Quote(string(id)))
		}
	}
	return fmt.Sprintf(`{"orders": %d, "sales": [%s], "receipt": %q, "ids": [%s]}`,
		len(ids), strings.Join(slugs, ", "), task.Receipt, strings.Join(ids, ", "))
}
