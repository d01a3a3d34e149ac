package codec_test

import (
	"reflect"
	"testing"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// These are version 1 of each format. Every later release must read them.
const (
	key   = "AAAAAAAAbbbbbbbbbbbbbbbbbbbbbb"
	order = "cancelled\t2\tsize-42\t名前\t5\t12900\tEUR\t1803891600120\t1803892200135\t\tch_1\t25800\trefund_due\tcancelled\t1803891700000"
	task  = "1\nkicks." + key + "\tqueued\t2\tsize-42\tann\t1\t12900\tEUR\t1803891600120\t0"
	entry = "1\nsale.created\toperator\t\tkicks\tSpring drop\tEUR\t1803891600000\t1803895200000\t2\t600\t30\t0\t1\t0\t0\t0" +
		"\nstock.changed\toperator\ta box\tsize-42\tSize 42\t12900\t150\t1\t0\t50" +
		"\nbuyer.blocked\toperator\t\tbot" +
		"\npayment.refund_due\tbackend\t\t7\tch_1\t" + key + "\t" + order +
		"\nsale.closed\tworker\t"
)

func TestVersionOneReadsAndIsWrittenAgain(t *testing.T) {
	changes, err := codec.Changes("kicks", entry)
	if err != nil || string(codec.AppendChanges(nil, changes)) != entry {
		t.Fatalf("got %+v, %v", changes, err)
	}
	if s, i, o := changes[0].Settings, changes[1].Item, changes[3].Order; !s.Hidden || s.PaymentWindow != 600 || i.Stock != 150 ||
		o.Buyer != "名前" || o.Total() != 25800 || o.Version != 5 || o.Payments[0].Reason != "cancelled" {
		t.Errorf("got %+v, %+v and %+v", s, i, o)
	}
	orders, err := codec.Task(task)
	if err != nil || orders[0].ID != "kicks."+key || string(codec.AppendTask(nil, orders)) != task {
		t.Errorf("got %+v, %v", orders, err)
	}
}

func FuzzChanges(f *testing.F) {
	f.Add(entry)
	f.Fuzz(func(t *testing.T, body string) {
		changes, err := codec.Changes("kicks", body)
		if err != nil {
			return
		}
		if again, err := codec.Changes("kicks", string(codec.AppendChanges(nil, changes))); err != nil || !reflect.DeepEqual(again, changes) {
			t.Errorf("%+v came back as %+v, %v", changes, again, err)
		}
	})
}

func FuzzTask(f *testing.F) {
	f.Add(task)
	f.Fuzz(func(t *testing.T, payload string) {
		orders, err := codec.Task(payload)
		if err != nil {
			return
		}
		again, err := codec.Task(string(codec.AppendTask(nil, orders)))
		if err != nil || !reflect.DeepEqual(again, orders) || !sale.ValidSlug(orders[0].ID.Sale()) || orders[0].Quantity < 1 {
			t.Errorf("%+v came back as %+v, %v", orders, again, err)
		}
	})
}
