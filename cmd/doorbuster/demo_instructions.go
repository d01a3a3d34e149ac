package main

import (
	"context"
	"fmt"
	"strings"

	"doorbuster/sale"
)

// instructions says how to try the demo. invite fills in the names in angle brackets.
const instructions = `
The sale "kicks" is open. Nothing is kept after Ctrl-C.

  Shop        <ShopURL>/   (a sale starts there in 30 s)
  Console     <AdminURL>/   (any user name, and the admin key as the password)
  asynq's UI  <AdminURL>/queues/
  API docs    <DoorURL>/docs

Paste this into another terminal:

export DOORBUSTER_URL=<DoorURL> DOORBUSTER_ADMIN_URL=<AdminURL>
export DOORBUSTER_API_KEY=<APIKey>
export DOORBUSTER_ADMIN_KEY=<AdminKey>
export DOORBUSTER_JWT_SECRET=<JWTSecret>
curl -sw '\n' <DoorURL>/v1/sales/kicks/orders -H "Authorization: Bearer $DOORBUSTER_API_KEY"` +
	` -H 'Content-Type: application/json' -H 'Idempotency-Key: first' -d '{"buyer": "ann", "sku": "size-42"}'
curl -sw '\n' <DoorURL>/v1/orders/<OrderID> -H "Authorization: Bearer $DOORBUSTER_API_KEY" -H 'Prefer: wait=5'
curl -sw '\n' <AdminURL>/v1/sales/kicks -H "Authorization: Bearer $DOORBUSTER_ADMIN_KEY"

Ready.
`

// printInstructions opens more sales, and says how to try it.
func (d demo) printInstructions(ctx context.Context) error {
	if err := d.createShopSales(ctx); err != nil {
		return err
	}
	values := strings.NewReplacer(
		"<DoorURL>", d.backend.URL,
		"<ShopURL>", d.shopURL,
		"<AdminURL>", d.admin.URL,
		"<APIKey>", d.backend.Key,
		"<AdminKey>", d.admin.Key,
		"<JWTSecret>", d.signer.Secret,
		"<OrderID>", string(sale.NewOrderID("kicks", "ann", "first")),
	)
	fmt.Print(values.Replace(instructions))
	return nil
}
