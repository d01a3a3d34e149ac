package pretend

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"doorbuster/internal/wire"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A reply is a response of Stripe's API.
type reply struct {
	status int
	body   jsontext.Value
}

// A keptReply is the reply to a request with an idempotency key.
type keptReply struct {
	reply
	form string
}

func encode[T any](value T) jsontext.Value {
	body, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // the values contain nothing that can fail
	return body
}

func refuse(status int, kind, message string) reply {
	return reply{status, encode(map[string]map[string]string{"error": {"type": kind, "message": message}})}
}

func invalid(message string) reply {
	return refuse(http.StatusBadRequest, "invalid_request_error", message)
}

func (s *Stripe) routeAPI() {
	for pattern, answer := range map[string]func(*http.Request) reply{
		"POST /v1/checkout/sessions":             s.createSession,
		"GET /v1/checkout/sessions":              s.listSessions,
		"GET /v1/checkout/sessions/{id}":         s.readSession,
		"POST /v1/checkout/sessions/{id}/expire": s.expireSession,
		"POST /v1/refunds":                       s.createRefund,
		"GET /v1/refunds":                        s.listRefunds,
	} {
		s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			result := s.answerOnce(r, answer)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(result.status)
			_, _ = w.Write(result.body) // fails only if the shop has disconnected
		})
	}
}

func (s *Stripe) answerOnce(r *http.Request, answer func(*http.Request) reply) reply {
	if r.Header.Get("Authorization") != "Bearer "+StripeKey || r.ParseForm() != nil {
		return refuse(http.StatusUnauthorized, "invalid_request_error", "Invalid API Key provided")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key, form := r.Header.Get("Idempotency-Key"), r.Form.Encode()
	kept, isRepeat := s.replies[key]
	switch {
	case key == "":
		return answer(r)
	case !isRepeat:
		s.replies[key] = keptReply{answer(r), form}
	case kept.form != form:
		return refuse(http.StatusBadRequest, "idempotency_error", "The key was first used with other parameters.")
	}
	return s.replies[key].reply
}

func number(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 64) // a missing field gives 0
	return n
}

func metadataOf(r *http.Request) map[string]string {
	metadata := map[string]string{}
	for name := range r.Form {
		if key, found := strings.CutPrefix(name, "metadata["); found {
			metadata[strings.TrimSuffix(key, "]")] = r.FormValue(name)
		}
	}
	return metadata
}

func (s *Stripe) createSession(r *http.Request) reply {
	session := &Session{
		ID:         "cs_" + rand.Text(),
		Status:     "open",
		Currency:   r.FormValue("line_items[0][price_data][currency]"),
		Email:      r.FormValue("customer_email"),
		Created:    time.Now().Unix(),
		Expires:    number(r, "expires_at"),
		Amount:     number(r, "shipping_options[0][shipping_rate_data][fixed_amount][amount]"),
		Metadata:   metadataOf(r),
		SuccessURL: r.FormValue("success_url"),
		CancelURL:  r.FormValue("cancel_url"),
	}
	for i := 0; r.Form.Has(fmt.Sprintf("line_items[%d][quantity]", i)); i++ {
		line := fmt.Sprintf("line_items[%d]", i)
		quantity := number(r, line+"[quantity]")
		session.Amount += quantity * number(r, line+"[price_data][unit_amount]")
		session.Lines = append(
			session.Lines,
			fmt.Sprint(quantity, " × ", r.FormValue(line+"[price_data][product_data][name]")),
		)
	}
	const country = "shipping_address_collection[allowed_countries][%d]"
	for i := 0; r.Form.Has(fmt.Sprintf(country, i)); i++ {
		session.Countries = append(session.Countries, r.FormValue(fmt.Sprintf(country, i)))
	}
	switch lifetime := session.Expires - session.Created; {
	case lifetime < 30*60 || lifetime > 24*3600:
		return invalid("The expires_at timestamp must be 30 minutes to 24 hours from now.")
	case session.Amount > 0 && session.Amount < 50:
		return invalid("The total amount due must add up to at least 0.50.")
	}
	s.sessions, s.byID[session.ID] = append(s.sessions, session), session
	return reply{http.StatusOK, s.sessionJSON(session, false)}
}

// sessionJSON encodes a session. The payment is only an ID unless the request has asked to expand it.
func (s *Stripe) sessionJSON(of *Session, expanded bool) jsontext.Value {
	c := of.copy()
	fields := map[string]jsontext.Value{
		"object": encode("checkout.session"), "id": encode(c.ID), "status": encode(c.Status),
		"currency": encode(c.Currency), "amount_total": encode(c.Amount), "metadata": encode(c.Metadata),
		"created": encode(c.Created), "expires_at": encode(c.Expires), "payment_status": encode("unpaid"),
	}
	switch {
	case c.Status == "open":
		fields["url"] = encode(s.url + "/pay/" + c.ID)
	case c.Status == "complete" && c.Payment == "":
		fields["payment_status"] = encode("no_payment_required")
	case c.Status == "complete":
		fields["payment_status"], fields["payment_intent"] = encode("paid"), encode(c.Payment)
	}
	if expanded && c.Payment != "" {
		const intent = `{"id": %q, "latest_charge": {"id": "ch_1", "amount_refunded": %d,
			"payment_method_details": {"type": "card", "card": {"fingerprint": %s}}}}`
		fields["payment_intent"] = fmt.Appendf(nil, intent, c.Payment, c.Refunded(), encode(c.Payer.Card))
	}
	if p := c.Payer; c.Status == "complete" && len(c.Countries) > 0 {
		address := map[string]string{
			"line1":       p.Street,
			"postal_code": p.PostalCode,
			"city":        p.City,
			"country":     p.Country,
		}
		const collected = `{"shipping_details": {"name": %s, "address": %s}}`
		fields["collected_information"] = fmt.Appendf(nil, collected, encode(p.Name), encode(address))
	}
	return encode(fields)
}

func (s *Stripe) readSession(r *http.Request) reply {
	session := s.byID[r.PathValue("id")]
	if session == nil {
		return refuse(http.StatusNotFound, "invalid_request_error", "No such checkout.session")
	}
	return reply{http.StatusOK, s.sessionJSON(session, r.FormValue("expand[0]") == "payment_intent.latest_charge")}
}

func (s *Stripe) expireSession(r *http.Request) reply {
	session := s.byID[r.PathValue("id")]
	if session == nil || session.copy().Status != "open" {
		return invalid("Only a Checkout Session with the status open can be expired.")
	}
	session.Status = "expired"
	return s.readSession(r)
}

// listPage returns one page of a list. The objects and their IDs must be in the sequence of their creation.
func listPage(r *http.Request, ids []string, object func(i int) jsontext.Value) reply {
	end := len(ids)
	if after := r.FormValue("starting_after"); after != "" {
		end = max(0, slices.Index(ids, after))
	}
	start := max(0, end-int(cmp.Or(number(r, "limit"), 10)))
	data := []jsontext.Value{}
	for i := end - 1; i >= start; i-- {
		data = append(data, object(i))
	}
	return reply{
		http.StatusOK,
		fmt.Appendf(nil, `{"object": "list", "has_more": %t, "data": %s}`, start > 0, encode(data)),
	}
}

func (s *Stripe) listSessions(r *http.Request) reply {
	var ids []string
	for _, session := range s.sessions {
		if session.Created >= number(r, "created[gte]") &&
			cmp.Or(r.FormValue("status"), session.Status) == session.Status {
			ids = append(ids, session.ID)
		}
	}
	return listPage(r, ids, func(i int) jsontext.Value { return s.sessionJSON(s.byID[ids[i]], false) })
}

func (s *Stripe) listRefunds(r *http.Request) reply {
	var refunds []Refund
	for _, session := range s.sessions {
		if cmp.Or(r.FormValue("payment_intent"), session.Payment) == session.Payment {
			refunds = append(refunds, session.Refunds...)
		}
	}
	refunds = slices.DeleteFunc(refunds, func(refund Refund) bool { return refund.Created < number(r, "created[gte]") })
	ids := wire.Each(refunds, func(refund Refund) string { return refund.ID })
	return listPage(r, ids, func(i int) jsontext.Value { return encode(refunds[i]) })
}

func (s *Stripe) createRefund(r *http.Request) reply {
	i := slices.IndexFunc(s.sessions, func(c *Session) bool { return c.Payment == r.FormValue("payment_intent") })
	if i < 0 {
		return invalid("No such payment_intent")
	}
	session, amount := s.sessions[i], number(r, "amount")
	if amount < 1 || amount > session.Amount-session.Refunded() {
		return invalid("The refund is greater than the unrefunded amount of the charge.")
	}
	return reply{http.StatusOK, encode(s.addRefund(session, amount, metadataOf(r)))}
}
