package codec

import (
	"iter"
	"strings"

	"doorbuster/sale"
)

// Task is a message that tells a worker about new receipts. It is sent through asynq, the task queue library.
type Task struct{ Receipts []TaskReceipt }

// TaskReceipt describes one receipt in a task.
type TaskReceipt struct {
	Slug, ID string
	// Keys contains the keys of the receipt's orders, concatenated without a separator. A key is the part of an order
	// ID after the dot. The keys are needed only for display in the web UI of asynq, the task queue library.
	Keys string
}

// NewTaskReceipt describes the receipt that has the given ID and orders. The orders must all belong to one sale.
func NewTaskReceipt(id string, orders []sale.Order) TaskReceipt {
	var keys strings.Builder
	keys.Grow(len(orders) * sale.KeyLength)
	for i := range orders {
		keys.WriteString(orders[i].ID.Key())
	}
	return TaskReceipt{Slug: orders[0].ID.Sale(), ID: id, Keys: keys.String()}
}

// IDs yields the IDs of the orders in the receipt that s describes.
func (s TaskReceipt) IDs() iter.Seq[sale.OrderID] {
	return func(yield func(sale.OrderID) bool) {
		for keys := s.Keys; keys != "" && yield(sale.JoinOrderID(s.Slug, keys[:sale.KeyLength])); {
			keys = keys[sale.KeyLength:]
		}
	}
}

// Orders returns the number of orders in the receipt that s describes.
func (s TaskReceipt) Orders() int { return len(s.Keys) / sale.KeyLength }

func taskFields(m *message, t *Task) {
	list(m, 3, &t.Receipts, taskReceiptFields) // do not use the tags 1 and 2, which format version 2 used
	m.require(len(t.Receipts) > 0)
}

func taskReceiptFields(m *message, s *TaskReceipt) {
	text(m, 1, &s.Slug)
	text(m, 2, &s.Keys)
	text(m, 3, &s.ID)
	m.require(sale.ValidSlug(s.Slug) && s.ID != "" && len(s.Keys)%sale.KeyLength == 0)
}

// AppendTask appends the encoded payload of a task to b.
func AppendTask(b []byte, t Task) []byte { return appendRecord(b, &t, taskFields) }

// ReadTask reads what [AppendTask] wrote.
func ReadTask(record []byte) (t Task, err error) {
	err = readRecord(record, &t, taskFields)
	return t, err
}

// IsLegacyTask reports whether the payload of a task from the workers' queue has format version 1 or 2. Such a payload
// contains the orders themselves instead of a receipt ID, and must be decoded with [ReadReceipt].
func IsLegacyTask(payload []byte) bool {
	return isVersion1(payload) || len(payload) > 1 && payload[1] == 2
}
