package admin

import (
	"net/http"

	"doorbuster/api/orderlist"
	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

func (a *admin) routeOrderList() {
	op := rest.Operation("list-orders", "GET /v1/sales/{sale}/orders", "List a sale's orders")
	op.Description = orderlist.Description
	op.Parameters = append(orderlist.Parameters(), rest.Param("query", "buyer", false, "List only this buyer's orders"))
	responses := map[int]string{http.StatusOK: "One page of orders"}
	a.router.HandleWithResponses(op, rest.Content[wire.OrdersWithBlocks](a.router), responses, a.listOrders)
}

func (a *admin) listOrders(w http.ResponseWriter, r *http.Request) {
	request, err := orderlist.Parse(r.PathValue("sale"), r.URL.Query().Get)
	if err != nil {
		a.router.Fail(w, err)
		return
	}
	request.WithBlocks = true
	body, err := request.Respond(r.Context(), a.router, a.store.Ledger)
	if err != nil {
		a.router.Fail(w, err)
		return
	}
	rest.Write(w, http.StatusOK, rest.JSON, body)
}
