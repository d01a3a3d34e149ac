package admin_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestAPoolIsAddedAndRestockedDuringASale(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(1))
	restock := func(pool, key string, delta int) rig.Reply {
		route := "POST /v1/sales/kicks/pools/" + pool + "/stock"
		return shop.Admin.Do(route, fmt.Sprintf(`{"delta": %d}`, delta), "Idempotency-Key: "+key)
	}
	shop.BuyBasket("ann", "1 adult")
	restock("hall", "a", -1).Is("stock_in_use")
	restock("hall", "a", 2).Is("200").Has(`{"name": "hall", "stock": 3, "available": 2, "confirmed": 1}`)
	restock("hall", "a", 2).Is("200").Has(`{"stock": 3}`)
	restock("yard", "b", 2).Is("pool_not_found")

	const addPool, addItem = "POST /v1/sales/kicks/pools", "POST /v1/sales/kicks/items"
	const box = `{"sku": "box", "price_minor": 1, "stock": 9, "pools": ["hall", "adult"]}`
	shop.Admin.Do(addItem, box).Is("invalid_request").Says(`pools has "adult"`)
	shop.Admin.Do(addPool, `{"name": "adult", "stock": 1}`).Is("201").Has(`{"available": 1}`)
	shop.Admin.Do(addPool, `{"name": "adult", "stock": 5}`).Is("pool_exists")
	shop.Admin.Do("POST /v1/sales/kicks/items/adult/stock", `{"delta": 1}`, "Idempotency-Key: c").Is("200")
	restock("adult", "c", 1).Is("idempotency_key_reused")
	shop.Admin.Do(addItem, box).Is("201").Has(`{"available": 1, "pools": ["hall", "adult"]}`)

	shop.OrderBasket("bob", "2 box").Is("sold_out")
	shop.BuyBasket("bob", "1 box, 1 adult")
	shop.OrderBasket("cat", "1 child").Is("sold_out")
	shop.Admin.Get("/v1/sales/kicks/log").Has(`{"log": [{"type": "item.added"}, {"type": "stock.changed"},
		{"type": "pool.added"}, {"detail": "pool hall: +2, to 3"}, {"detail": "with 3 items"}]}`)
	rig.Equal(t, "audit", shop.Audit(), "")

	shop.Exec(`UPDATE pools SET confirmed = 2 WHERE name = 'hall'`)
	rig.Contains(t, shop.Audit(), `pool "hall" counts`)
	rig.Check(t, shop.Redis.HSet(t.Context(), shop.Key("pools"), "adult", "0\t0\t0\t0\t1").Err())
	rig.Contains(t, shop.Audit(), `the gate's pool "adult"`)
}

func TestAnItemsPoolsAreFixedByItsFirstOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(9, rig.Hall(2), rig.Window(600))
	setPools := func(sku, pools string) rig.Reply {
		return shop.Admin.Do("PATCH /v1/sales/kicks/items/"+sku, `{"pools": `+pools+`}`)
	}
	setPools("programme", `["yard"]`).Is("invalid_request").Says("yard")
	setPools("programme", `["hall"]`).Is("200").Has(`{"available": 2}`)
	setPools("child", `[]`).Is("200").Has(`{"available": 9, "pools": null}`)

	queued := shop.OrderBasket("ann", "1 programme").Is("202").Order()
	setPools("programme", `[]`).Is("stock_in_use")
	shop.Act(queued.ID, "cancel", "").Is("200")
	setPools("programme", `[]`).Is("stock_in_use")
	setPools("programme", `["hall"]`).Is("200")
	shop.OrderBasket("ann", "3 child").Is("202")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestABadDefinitionOfPoolsNamesItsField(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	for cause, change := range map[string]func(*wire.NewSale){
		`items[1].pools has "yard"`:           func(s *wire.NewSale) { s.Items[1].Pools = []string{"yard"} },
		`items[1].pools has "hall" twice`:     func(s *wire.NewSale) { s.Items[1].Pools = []string{"hall", "hall"} },
		"items[1].pools may list at most 5":   func(s *wire.NewSale) { s.Items[1].Pools = make([]string, 6) },
		"pools[1].name repeats pools[0].name": func(s *wire.NewSale) { s.Pools = append(s.Pools, s.Pools[0]) },
		"pools[0].stock":                      func(s *wire.NewSale) { s.Pools[0].Stock = -1 },
		"pools: expected array length <= 100": func(s *wire.NewSale) { s.Pools = make([]wire.NewPool, 101) },
		"max_lines must be from 1 to 20":      func(s *wire.NewSale) { s.MaxLines = new(int64(21)) },
	} {
		shop.Admin.Do("POST /v1/sales", rig.JSON(rig.NewSale(9, rig.Hall(9), change))).Is("invalid_request").Says(cause)
	}
	definition := rig.NewSale(9, rig.Hall(9))
	shop.Admin.Do("POST /v1/sales", rig.JSON(definition)).Is("201")
	shop.Admin.Do("POST /v1/sales", rig.JSON(definition)).Is("200")
	definition.Pools[0].Stock++
	shop.Admin.Do("POST /v1/sales", rig.JSON(definition)).Is("sale_exists")
}

func TestCancellingBySKUCancelsWholeOrdersAndCountsThoseWithOtherLines(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(9), rig.Window(600))
	for _, lines := range []string{"1 adult, 2 child", "1 child", "1 adult"} {
		shop.BuyBasket("ann", lines)
	}
	for _, options := range []string{`"dry_run": true`, `"restock": false`} {
		shop.Admin.Do("POST /v1/sales/kicks/cancellations", `{"sku": "child", `+options+`}`).
			Has(`{"cancelled": 2, "units": 4, "with_other_lines": 1}`)
	}
	rig.Equal(t, "seats", shop.Seats(), wire.Pool{Name: "hall", Stock: 5, Available: 4, Unpaid: 1})
	shop.Admin.Get("/v1/sales/kicks/log").Has(`{"log": [{"detail": "2 orders"}, {"type": "sale.created"}]}`)
}

func TestTheExportsHaveARowForEachOrderAndForEachLine(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(9))
	order := wire.NewOrder{Buyer: new("ann"), Lines: rig.Lines("2 adult, 1 child")}
	order.Metadata = wire.Texts{"=1+1": new("<b>\ta\nb;=2")}
	shop.Recorded(shop.OrderWith("k", order))
	shop.BuyBasket("bob", "1 child")

	const metadata = `{"=1+1":"<b>\ta\nb\u003b=2"}`
	for export, columns := range map[string]map[string]string{
		"orders": {
			"sku": "|child", "quantity": "3|1", "price_minor": "|2000", "total_minor": "14000|2000",
			"metadata": metadata + "|",
		},
		"lines": {
			"buyer": "ann|ann|bob", "sku": "adult|child|child", "quantity": "2|1|1", "price_minor": "6000|2000|2000",
			"total_minor": "12000|2000|2000", "metadata": metadata + "|" + metadata + "|",
		},
	} {
		file := shop.Admin.Get("/v1/sales/kicks/" + export + ".csv?status=confirmed")
		for name, want := range columns {
			rig.Equal(t, export+" "+name, column(t, file, name), want)
		}
	}
}

func TestTheDocumentedQueryGivesARowForEachLineAsTextAndNumbers(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	shop := rig.NewShop(t)
	const oddSKU = `名前 "👟" \`
	shop.Open(9, rig.Hall(9), func(s *wire.NewSale) {
		s.Items[1].SKU = oddSKU
		s.Items[1].Price = sale.MaxPrice
	})
	basket := shop.BuyBasket("Änn", "2 adult, 1 "+oddSKU)
	single := shop.BuyBasket("bob", "3 "+oddSKU)

	_, query, _ := strings.Cut(string(rig.Must(os.ReadFile("../../docs/integrating.md"))(t)), "```sql\n")
	query, _, _ = strings.Cut(query, ";\n```")
	rows := rig.Must(shop.DB.QueryContext(t.Context(), query+" ORDER BY quantity"))(t)
	defer rows.Close()
	for _, column := range rig.Must(rows.ColumnTypes())(t) {
		kind := column.DatabaseTypeName()
		binary := strings.Contains(kind, "BINARY") || strings.Contains(kind, "BLOB")
		rig.Equal(t, column.Name()+" is binary", binary, false)
	}
	type row struct {
		sale, order, buyer, sku, currency, status, at string
		quantity, price                               int64
	}
	var got []row
	for rows.Next() {
		var r row
		err := rows.Scan(&r.sale, &r.order, &r.buyer, &r.sku, &r.quantity, &r.price, &r.currency, &r.status, &r.at)
		rig.Check(t, err)
		r.at = wire.Time(rig.Must(time.Parse(time.DateTime, r.at))(t))
		got = append(got, r)
	}
	rig.Check(t, rows.Err())
	rowOf := func(o wire.Order, line int) row {
		return row{
			sale: o.Sale, order: string(o.ID), buyer: o.Buyer, currency: "EUR", status: "confirmed", at: o.CreatedAt,
			sku: o.Lines[line].SKU, quantity: o.Lines[line].Quantity, price: o.Lines[line].Price,
		}
	}
	rig.Same(t, "rows", got, []row{rowOf(basket, 1), rowOf(basket, 0), rowOf(single, 0)})
}
