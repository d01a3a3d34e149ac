package api

import (
	"github.com/danielgtaylor/huma/v2"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

// describeWebhook describes the webhook request in the OpenAPI document. Workers send this request to the shop. A shop
// can use the document to generate the code that receives webhooks.
func (d *Door) describeWebhook() {
	op := rest.Public(huma.Operation{
		OperationID: "receive-events",
		Summary:     "Receive a sale's events in your backend",
		Description: "Doorbuster's workers send this request to the URL in DOORBUSTER_WEBHOOK_URL. " +
			"DOORBUSTER_WEBHOOK_EVENTS selects the types of events. The default is `order.*,payment.*`. " +
			"The request is signed according to the Standard Webhooks specification. " +
			"The events of one sale arrive in order. An event may arrive more than once, " +
			"so ignore an event whose `id` you have already handled.",
		Parameters: []*huma.Param{
			rest.Param("header", "webhook-id", true, "The ID of this webhook message"),
			rest.Param("header", "webhook-timestamp", true, "The time of this delivery attempt, in Unix seconds"),
			rest.Param("header", "webhook-signature", true, "One signature for each webhook secret, "+
				"separated by spaces. A signature is `v1,` followed by an HMAC-SHA256 in base64."),
		},
		RequestBody: &huma.RequestBody{Required: true, Content: rest.Content[wire.Events](d.router)},
		Responses: rest.Responses{
			"2XX":     {Description: "Respond with a 2xx status to confirm that you have received the events."},
			"default": {Description: "After any other response, Doorbuster sends the events again."},
		},
	})
	d.router.API.OpenAPI().Webhooks = map[string]*huma.PathItem{"events": {Post: &op}}
}
