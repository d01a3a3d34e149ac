package openapi_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

// An example is an API operation, together with the sample values that the page /docs shows for that operation.
type example struct {
	OperationID string
	Description string
	Position    int `json:"x-position"`
	Parameters  []struct{ In, Name, Example string }
	RequestBody struct {
		Content map[string]struct{ Example json.RawMessage }
	}
	route string
}

// examplesOf returns a server's example requests, in the order in which the page at /docs shows them.
func examplesOf(t *testing.T, caller rig.Caller) (examples []example) {
	var document struct{ Paths map[string]map[string]example }
	rig.Check(t, json.Unmarshal([]byte(caller.Get("/openapi.json").Body), &document))
	for path, methods := range document.Paths {
		for method, e := range maps.All(methods) {
			e.route = strings.ToUpper(method) + " " + path
			examples = append(examples, e)
		}
	}
	examples = slices.DeleteFunc(examples, func(e example) bool { return !strings.Contains(e.route, "/v1/") })
	slices.SortFunc(examples, func(a, b example) int { return cmp.Compare(a.Position, b.Position) })
	return examples
}

func (e example) send(t *testing.T, caller rig.Caller) rig.Reply {
	route, query := e.route, url.Values{}
	var headers []string
	for _, p := range e.Parameters {
		switch {
		case p.Example == "":
		case p.In == "path":
			route = strings.Replace(route, "{"+p.Name+"}", p.Example, 1)
		case p.In == "query":
			query.Set(p.Name, p.Example)
		default:
			headers = append(headers, p.Name+": "+p.Example)
		}
	}
	var body string
	for mediaType, content := range e.RequestBody.Content {
		body = string(content.Example)
		if mediaType != "application/json" {
			rig.Check(t, json.Unmarshal(content.Example, &body))
		}
	}
	return caller.Do(route+"?"+query.Encode(), body, headers...)
}

func TestTheExamplesWorkUnchangedAndDoNotAffectOtherSales(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Window(600))
	shop.Pay(shop.Buy("ann").ID, "ch").Is("200")
	before := shop.Sale()
	admin, door := examplesOf(t, shop.Admin), examplesOf(t, shop.Backend)
	rig.Equal(t, "the door's first operation", door[0].OperationID, "create-order")
	rig.Contains(t, door[0].Description, "Idempotency-Key", "sold_out", "token")

	// The requests that erase or delete the sale are expected to fail, because the sale has orders and is not closed.
	// No event can be skipped, because the shop has no webhook.
	refusals := map[string]string{
		"erase-sale":  "wrong_status",
		"delete-sale": "wrong_status",
		"skip-event":  "wrong_status",
	}
	sendAll := func(caller rig.Caller, examples []example) {
		for _, e := range examples {
			reply := e.send(t, caller)
			if reply.Status/100 != 2 && reply.Outcome() != refusals[e.OperationID] {
				t.Errorf("%s: %d %s", e.route, reply.Status, reply.Body)
			}
		}
	}
	sendAll(shop.Admin, admin[:1])
	rig.Eventually(t, "the example sale has had its draw", func() bool {
		return rig.Decode[wire.Sale](shop.Admin.Get("/v1/sales/example")).Draw.State == "drawn"
	})
	sendAll(shop.Backend, door)
	rig.Contains(t, shop.Admin.Get("/openapi.json").Body, "Idempotency-Key `for-support`")
	shop.Recorded(shop.Backend.Order("example", "for-support", `{"buyer": "example-buyer", "sku": "shoe"}`))
	sendAll(shop.Admin, admin[1:])
	shop.Admin.Get("/v1/sales/example").Has(`{"rehearsal": null, "totals": {"cancelled": 2, "takings_minor": 100}}`)
	rig.Same(t, "the shop's own sale", shop.Sale(), before)
}
