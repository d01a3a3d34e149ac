package rig

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"doorbuster/sale"
)

// RunWholeSale runs a complete sale, from creation to closing, so that every feature that uses Redis is exercised.
func (s *Shop) RunWholeSale() {
	t := s.t
	t.Helper()
	s.Open(10, Window(600), Limit(1))
	replies := AtOnce(30, func(i int) Reply { return s.Order(fmt.Sprint("buyer-", i)) })
	answers := Tally(replies)
	Equal(t, "accepted", answers["202"], 10)
	Equal(t, "sold out", answers["sold_out"], 20)
	var last sale.OrderID
	for _, reply := range replies {
		if reply.Status == http.StatusAccepted {
			last = s.Await(reply.Order().ID, sale.Unpaid).ID
			s.Pay(last, "a").Is("200")
		}
	}
	s.Anyone.Get("/v1/sales/kicks").Is("200").Has(`{"items": [{"availability": "sold_out"}]}`)
	Equal(t, "the queue UI lists the order queue", s.listsOrderQueue(), true)
	Equal(t, "audit", s.Audit(), "")
	s.End()
	Eventually(t, "the sale is closed", func() bool { return s.Sale().State == sale.Closed })
	s.Act(last, "cancel", `{"even_if_confirmed": true}`).Is("200")
	s.Poll(last).Is("200").Has(`{"status": "cancelled"}`)
}

// listsOrderQueue reports whether asynq's web UI shows a queue of orders.
func (s *Shop) listsOrderQueue() bool {
	s.t.Helper()
	type queue struct {
		Name string `json:"queue"`
	}
	var list struct {
		Queues []queue `json:"queues"`
	}
	reply := s.Admin.Get("/queues/api/queues").Is("200")
	Check(s.t, json.Unmarshal([]byte(reply.Body), &list))
	return slices.ContainsFunc(list.Queues, func(q queue) bool { return strings.HasPrefix(q.Name, "orders-") })
}
