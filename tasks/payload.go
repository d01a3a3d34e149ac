package tasks

import (
	"fmt"
	"slices"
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
	var slugs, receipts, ids []string
	for _, part := range task.Receipts {
		slugs = append(slugs, strconv.Quote(part.Slug))
		receipts = append(receipts, strconv.Quote(part.ID))
		for id := range part.IDs() {
			ids = append(ids, strconv.Quote(string(id)))
		}
	}
	distinct := func(list []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(list))), ", ")
	}
	return fmt.Sprintf(`{"orders": %d, "sales": [%s], "receipts": [%s], "ids": [%s]}`,
		len(ids), distinct(slugs), distinct(receipts), strings.Join(ids, ", "))
}
