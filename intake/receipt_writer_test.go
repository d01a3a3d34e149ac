package intake

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/sale"
)

func TestTheWaitBetweenReceiptsGrowsWithTheLoadUpToALimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		orders, sales int
		want          time.Duration
	}{
		{orders: 1, sales: 1, want: 0},
		{orders: 16, sales: 1, want: 1200 * time.Microsecond},
		{orders: 16, sales: 2, want: 1500 * time.Microsecond},
		{orders: 1000, sales: 1, want: 8 * time.Millisecond},
		{orders: 1000, sales: 1000, want: 14 * time.Millisecond},
	} {
		orders := make([]sale.Order, c.orders)
		for i := range orders {
			orders[i].ID = sale.NewOrderID(fmt.Sprint("sale-", i%c.sales), fmt.Sprint("buyer-", i), "k")
		}
		if got := receiptInterval(orders); got != c.want {
			t.Errorf("after %d orders in %d sales, the wait is %v, want %v", c.orders, c.sales, got, c.want)
		}
	}
}
