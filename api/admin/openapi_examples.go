package admin

import (
	"doorbuster/api/rest"
	"doorbuster/sale"
)

// examples returns the example requests for the API reference at /docs. The requests succeed if you send them in the
// sequence shown on that page. The first request creates a sale, and the other requests affect only that sale.
func examples() rest.Examples {
	parameters := rest.SharedExamples()
	parameters["id"] = string(sale.NewOrderID(parameters["sale"], parameters["buyer"], "for-support"))
	parameters["sku"] = "sock"
	parameters["name"] = "shelf"
	parameters["currency"] = "EUR"
	parameters["change-pool-stock Idempotency-Key"] = "first-try-of-the-pool"
	parameters["erase-buyer buyer"] = "example-of-an-erased-buyer"
	return rest.Examples{
		Parameters: parameters,
		Bodies: map[string]string{
			"create-sale": `{"slug": "example", "title": "Example sale (not a real offer)", "currency": "EUR",
				"starts_at": "2026-01-01T10:00:00+01:00", "ends_at": "2099-01-01T10:00:00+01:00",
				"draw_at": "2026-01-01T11:00:00+01:00", "limit_per_buyer": 4, "payment_window_seconds": 3600,
				"items": [{"sku": "shoe", "name": "Example shoe", "price_minor": 12900, "stock": 10}]}`,
			"change-sale":       `{"show_stock": true}`,
			"add-item":          `{"sku": "sock", "name": "Example sock", "price_minor": 500, "stock": 10}`,
			"change-item":       `{"price_minor": 600}`,
			"change-stock":      `{"delta": 5, "note": "found a box"}`,
			"set-stock":         `{"stock": 12, "note": "counted again"}`,
			"set-pool-stock":    `{"stock": 12}`,
			"add-pool":          `{"name": "shelf", "stock": 10}`,
			"change-pool-stock": `{"delta": 5}`,
			"read-item-file":    "sku,name,price,stock\nshoe,Example shoe,129.00,10\n",
			"change-order":      `{"lines": [{"sku": "shoe", "quantity": 2}], "version": 2}`,
			"pay-order":         `{"reference": "ch_example"}`,
			"refund-order":      `{"reference": "ch_example", "refund_reference": "re_example", "amount_minor": 100}`,
			"cancel-order":      `{"even_if_confirmed": true, "keep_minor": 100, "note": "the buyer asked for it"}`,
			"erase-sale":        `{"keep_confirmed": true}`,
			"skip-event":        `{}`,
			"cancel-orders":     `{"buyers": ["example-buyer"], "dry_run": true}`,
		},
	}
}
