package crowd

import (
	"bytes"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/valyala/fasthttp"
)

// Visitor is one connection of a [Load]. It counts and times what it sends.
type Visitor struct {
	base     string
	client   *fasthttp.HostClient
	request  fasthttp.Request
	response fasthttp.Response
	scratch  []byte
	report   Report
}

// Order is a request to order one unit.
type Order struct {
	Sale, SKU, Key string
	Bearer         string
	Buyer          string // named in the body; leave it empty with a buyer token
}

// Order orders, and returns the answer.
func (v *Visitor) Order(o Order) string {
	v.prepare(http.MethodPost, o.Bearer, "/v1/sales/", o.Sale, "/orders")
	v.request.Header.Set("Idempotency-Key", o.Key)
	body := quote(append(v.scratch[:0], `{"sku":`...), o.SKU)
	if o.Buyer != "" {
		body = quote(append(body, `,"buyer":`...), o.Buyer)
	}
	return v.post(Ordering, append(body, '}'))
}

// Poll asks for an order, waiting so many seconds at most, and returns the answer.
func (v *Visitor) Poll(id, bearer string, wait int) string {
	v.prepare(http.MethodGet, bearer, "/v1/orders/", id)
	if wait > 0 {
		v.request.Header.Set("Prefer", "wait="+strconv.Itoa(wait))
	}
	return v.send(Polling)
}

// Pay reports a payment, and returns the answer.
func (v *Visitor) Pay(id, apiKey, reference string) string {
	v.prepare(http.MethodPost, apiKey, "/v1/orders/", id, "/payments")
	return v.post(Paying, append(quote(append(v.scratch[:0], `{"reference":`...), reference), '}'))
}

// Browse asks for a sale's page, and returns the answer.
func (v *Visitor) Browse(slug string) string {
	v.prepare(http.MethodGet, "", "/v1/sales/", slug)
	return v.send(Browsing)
}

// Field returns the first text field of that name in the latest answer. It
// suits only fields whose values need no escapes, such as id, status and code.
func (v *Visitor) Field(name string) string {
	_, rest, _ := bytes.Cut(v.response.Body(), []byte(`"`+name+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

func quote(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // bytes that are not UTF-8 are replaced
	return b
}

func (v *Visitor) prepare(method, bearer string, path ...string) {
	v.request.Reset()
	v.request.Header.SetMethod(method)
	v.scratch = append(v.scratch[:0], v.base...)
	for _, part := range path {
		v.scratch = append(v.scratch, part...)
	}
	v.request.SetRequestURIBytes(v.scratch)
	if bearer != "" {
		v.scratch = append(append(v.scratch[:0], "Bearer "...), bearer...)
		v.request.Header.SetBytesV("Authorization", v.scratch)
	}
}

func (v *Visitor) post(kind Kind, body []byte) string {
	v.request.Header.SetContentType("application/json")
	v.request.SetBodyRaw(body)
	v.scratch = body
	return v.send(kind)
}

func (v *Visitor) send(kind Kind) (answer string) {
	start := time.Now()
	err := v.client.Do(&v.request, &v.response)
	switch status := v.response.StatusCode(); {
	case err != nil:
		answer = NoAnswer
	case status == http.StatusAccepted:
		answer = Accepted
	case status == http.StatusOK:
		answer = OK
	default:
		if answer = v.Field("code"); answer == "" {
			answer = NoAnswer // a proxy's, not the door's
		}
	}
	v.report.Outcomes[Outcome{kind, answer}]++
	v.report.latencies[kind] = append(v.report.latencies[kind], time.Since(start))
	return answer
}
