package main

import (
	"context"
	"fmt"
	"strings"

	"doorbuster/sale"
)

// This text tells the user how to try the demo. printInstructions replaces the placeholders in angle brackets.
const instructions = `
The sale "kicks" is open for you to try. Press Ctrl-C to stop the demo, which deletes all its data.

  Shop        <ShopURL>/   (sign in with any email address; the payments are pretend payments)
  Inbox       <InboxURL>   (shows the shop's mails, such as your sign-in code)
  Console     <AdminURL>/   (sign in with any user name; the password is DOORBUSTER_ADMIN_KEY below)
  Task queue  <AdminURL>/queues/
  API docs    <DoorURL>/docs

To place an order and see the result, paste these lines into another terminal:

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

// printInstructions creates the shop's sales, and then prints how to try the demo.
func (d demo) printInstructions(ctx context.Context) error {
	if err := d.createShopSales(ctx); err != nil {
		return err
	}
	values := strings.NewReplacer(
		"<DoorURL>", d.backend.URL,
		"<ShopURL>", d.shopURL,
		"<InboxURL>", d.inboxURL,
		"<AdminURL>", d.admin.URL,
		"<APIKey>", d.backend.Key,
		"<AdminKey>", d.admin.Key,
		"<JWTSecret>", d.signer.Secret,
		"<OrderID>", string(sale.NewOrderID("kicks", "ann", "first")),
	)
	fmt.Print(values.Replace(instructions))
	return nil
}
