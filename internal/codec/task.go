package codec

import (
	"iter"
	"strings"

	"doorbuster/sale"
)

// Task is a message that tells a worker about new receipts. It is sent through asynq, the task queue library. A door
// can write the receipts of several sales in one SQL statement, with one receipt per sale. These receipts share one ID
// and one task. The field Task.Receipt contains the ID.
type Task struct {
	Receipt string
	Sales   []TaskSale
}

// TaskSale describes one sale's receipt in a task.
type TaskSale struct {
	Slug string
	// Keys contains the keys of the receipt's orders, concatenated without a separator. A key is the part of an order
	// ID after the dot. The keys are needed only for display in the web UI of asynq, the task queue library.
	Keys string
}

// NewTaskSale describes one receipt for use in a worker's task. The result contains the sale's slug and the keys of the
// receipt's orders. The given orders must all belong to one sale.
func NewTaskSale(orders []sale.Order) TaskSale {
	var keys strings.Builder
	keys.Grow(len(orders) * sale.KeyLength)
	for i := range orders {
		keys.WriteString(orders[i].ID.Key())
	}
	return TaskSale{Slug: orders[0].ID.Sale(), Keys: keys.String()}
}

// IDs yields the IDs of the orders in the receipt that s describes.
func (s TaskSale) IDs() iter.Seq[sale.OrderID] {
	return func(yield func(sale.OrderID) bool) {
		for keys := s.Keys; keys != "" && yield(sale.JoinOrderID(s.Slug, keys[:sale.KeyLength])); {
			keys = keys[sale.KeyLength:]
		}
	}
}

// Orders returns the number of orders in the receipt that s describes.
func (s TaskSale) Orders() int { return len(s.Keys) / sale.KeyLength }

func taskFields(m *message, t *Task) {
	text(m, 1, &t.Receipt)
	list(m, 3, &t.Sales, taskSaleFields) // do not use tag 2: format version 2 used it for the orders
	m.require(t.Receipt != "" && len(t.Sales) > 0)
}

func taskSaleFields(m *message, s *TaskSale) {
	text(m, 1, &s.Slug)
	text(m, 2, &s.Keys)
	m.require(sale.ValidSlug(s.Slug) && len(s.Keys)%sale.KeyLength == 0)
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
