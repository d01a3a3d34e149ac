package api

import (
	"github.com/danielgtaylor/huma/v2"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

// describeWebhook adds the request that workers send to the shop, so that a receiver can be generated too.
func (d *Door) describeWebhook() {
	op := rest.Public(huma.Operation{
		OperationID: "receive-events",
		Summary:     "Be told of a sale's events",
		Description: "Workers send this to DOORBUSTER_WEBHOOK_URL, signed as Standard Webhooks describes. " +
			"A sale's events arrive in order, and may arrive twice: drop repeats by the event's id.",
		Parameters: []*huma.Param{
			rest.Param("header", "webhook-id", true, "Names the message"),
			rest.Param("header", "webhook-timestamp", true, "When this attempt was made, in Unix seconds"),
			rest.Param("header", "webhook-signature", true, "For each secret, v1,HMAC-SHA256 in base64"),
		},
		RequestBody: &huma.RequestBody{Required: true, Content: rest.Content[wire.Events](d.router)},
		Responses: rest.Responses{
			"2XX":     {Description: "The shop has the events"},
			"default": {Description: "They will be sent again"},
		},
	})
	d.router.API.OpenAPI().Webhooks = map[string]*huma.PathItem{"events": {Post: &op}}
}
