package codec

import (
	"iter"
	"strings"

	"doorbuster/sale"
)

// Task is the payload of a task. It names the receipts of one write, which have one id and differ in their sale.
type Task struct {
	Receipt string
	Sales   []TaskSale
}

// TaskSale is one sale's part of a task.
type TaskSale struct {
	Slug string
	// Keys has the keys of the receipt's orders, one after another. Only asynq's web UI needs them.
	Keys string
}

// NewTaskSale returns a task's part for the orders of one sale.
func NewTaskSale(orders []sale.Order) TaskSale {
	var keys strings.Builder
	keys.Grow(len(orders) * sale.KeyLength)
	for i := range orders {
		keys.WriteString(orders[i].ID.Key())
	}
	return TaskSale{Slug: orders[0].ID.Sale(), Keys: keys.String()}
}

// IDs yields the ids of the orders.
func (s TaskSale) IDs() iter.Seq[sale.OrderID] {
	return func(yield func(sale.OrderID) bool) {
		for keys := s.Keys; keys != "" && yield(sale.JoinOrderID(s.Slug, keys[:sale.KeyLength])); {
			keys = keys[sale.KeyLength:]
		}
	}
}

// Orders returns how many orders the sale's receipt has.
func (s TaskSale) Orders() int { return len(s.Keys) / sale.KeyLength }

func taskFields(m *message, t *Task) {
	text(m, 1, &t.Receipt)
	list(m, 3, &t.Sales, taskSaleFields) // up to version 2, tag 2 had the orders themselves
	m.require(t.Receipt != "" && len(t.Sales) > 0)
}

func taskSaleFields(m *message, s *TaskSale) {
	text(m, 1, &s.Slug)
	text(m, 2, &s.Keys)
	m.require(sale.ValidSlug(s.Slug) && len(s.Keys)%sale.KeyLength == 0)
}

// AppendTask writes a task's payload.
func AppendTask(b []byte, t Task) []byte { return appendRecord(b, &t, taskFields) }

// ReadTask reads what [AppendTask] wrote.
func ReadTask(record []byte) (t Task, err error) {
	err = readRecord(record, &t, taskFields)
	return t, err
}

// CarriesOrders reports whether a task's payload is of version 1 or 2. Such a payload is read by [ReadReceipt].
func CarriesOrders(payload []byte) bool {
	return isVersion1(payload) || len(payload) > 1 && payload[1] == 2
}
