package crowd

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/valyala/fasthttp"

	"doorbuster/sale"
)

// Visitor is the HTTP client for one connection of a load test. The Visitor counts its requests and measures their
// latency. Each method that sends a request returns a short string: the error code from the door's response, or one of
// the constants [Accepted], [OK] and [NoAnswer].
type Visitor struct {
	base     string
	origin   string
	client   *fasthttp.HostClient
	request  fasthttp.Request
	response fasthttp.Response
	scratch  []byte
	report   Report
}

func newVisitor(doorURL string) (*Visitor, error) {
	door, err := url.Parse(doorURL)
	if err != nil || door.Host == "" {
		return nil, errors.New("the door's address must be a URL, such as http://127.0.0.1:8080")
	}
	secure := door.Scheme == "https"
	client := &fasthttp.HostClient{
		Addr:                      fasthttp.AddMissingPort(door.Host, secure),
		IsTLS:                     secure,
		MaxConns:                  1,
		MaxIdemponentCallAttempts: 1,
		ReadTimeout:               30 * time.Second,
		NoDefaultUserAgentHeader:  true,
		DisablePathNormalizing:    true,
	}
	return &Visitor{base: strings.TrimRight(door.String(), "/"), client: client, report: newReport()}, nil
}

// Order is a request to order one unit of an item.
type Order struct {
	Sale, SKU, Key string
	Bearer         string
	Buyer          string // the buyer's ID for the request body; leave it empty if Bearer is a buyer token
	Fields         string // if set, raw JSON fields that replace the "sku" field in the request body
}

// WithToken returns a copy of the order. The copy authenticates with the buyer's own token instead of the API key.
func (o Order) WithToken(token string) Order {
	o.Bearer = token
	o.Buyer = ""
	return o
}

// Order places an order. It returns the door's error code, or one of the constants [Accepted], [OK] and [NoAnswer].
func (v *Visitor) Order(o Order) string {
	v.prepare(http.MethodPost, o.Bearer, "/v1/sales/", o.Sale, "/orders")
	v.request.Header.Set("Idempotency-Key", o.Key)
	body := appendField(v.scratch[:0], `{"sku":`, o.SKU)
	if o.Fields != "" {
		body = append(body[:len("{")], o.Fields...)
	}
	if o.Buyer != "" {
		body = appendField(body, `,"buyer":`, o.Buyer)
	}
	body = append(body, '}')
	return v.post(Ordering, body)
}

// Preflight sends the CORS preflight request that a browser sends before its first order. It returns an error
// code, or the constant [OK] or [NoAnswer].
func (v *Visitor) Preflight(slug string) string {
	return v.preflight(http.MethodPost, "authorization,content-type,idempotency-key", "/v1/sales/", slug, "/orders")
}

// PreflightPoll is like [Visitor.Preflight], for a long poll. The ID may be followed by a query.
func (v *Visitor) PreflightPoll(id string) string {
	return v.preflight(http.MethodGet, "authorization,prefer", "/v1/orders/", id)
}

func (v *Visitor) preflight(method, headers string, path ...string) string {
	v.prepare(http.MethodOptions, "", path...)
	v.request.Header.Set("Access-Control-Request-Method", method)
	v.request.Header.Set("Access-Control-Request-Headers", headers)
	answer := v.send(Preflighting)
	if answer == OK && len(v.response.Header.Peek("Access-Control-Allow-Origin")) == 0 {
		return string(sale.Forbidden)
	}
	return answer
}

// Poll reads an order. If `wait` is above 0, the request is a long poll with a timeout of that many seconds. Poll
// returns the door's error code, or a constant such as [OK] or [NoAnswer].
func (v *Visitor) Poll(id, bearer string, wait int) string {
	v.prepare(http.MethodGet, bearer, "/v1/orders/", id)
	if wait > 0 {
		v.request.Header.Set("Prefer", "wait="+strconv.Itoa(wait))
	}
	return v.send(Polling)
}

// Pay tells the door that an order has been paid, as a shop's backend does. Pay returns the door's error code, or a
// constant such as [OK] or [NoAnswer].
func (v *Visitor) Pay(id, apiKey, reference string) string {
	v.prepare(http.MethodPost, apiKey, "/v1/orders/", id, "/payments")
	body := appendField(v.scratch[:0], `{"reference":`, reference)
	body = append(body, '}')
	return v.post(Paying, body)
}

// Browse fetches the public sale page. It returns the door's error code, or the constant [OK] or [NoAnswer].
func (v *Visitor) Browse(slug string) string {
	v.prepare(http.MethodGet, "", "/v1/sales/", slug)
	return v.send(Browsing)
}

// Get sends a GET request as a browser would, and so accepts a compressed response. Further headers are given as pairs
// of a name and a value. Get returns the door's error code, or the constant [OK] or [NoAnswer].
func (v *Visitor) Get(path, bearer string, headers ...string) string {
	v.prepare(http.MethodGet, bearer, path)
	v.request.Header.Set("Accept-Encoding", "gzip")
	for header := range slices.Chunk(headers, 2) {
		v.request.Header.Set(header[0], header[1])
	}
	return v.send(Browsing)
}

// Field searches the latest response for a JSON string field with the given name, and returns the first value found.
// Field does not decode escape sequences. So use it only for simple fields, such as "id", "status" and "code".
func (v *Visitor) Field(name string) string {
	_, rest, _ := bytes.Cut(v.response.Body(), []byte(`"`+name+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

// appendField appends `prefix` to b unchanged, and then appends `text` as a quoted JSON string.
func appendField(b []byte, prefix, text string) []byte {
	b = append(b, prefix...)
	b, _ = jsontext.AppendQuote(b, text) // the only error is invalid UTF-8, and AppendQuote replaces such bytes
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
	if v.origin != "" {
		v.request.Header.Set("Origin", v.origin)
	}
	if bearer != "" {
		v.scratch = append(v.scratch[:0], "Bearer "...)
		v.scratch = append(v.scratch, bearer...)
		v.request.Header.SetBytesV("Authorization", v.scratch)
	}
}

func (v *Visitor) post(kind Kind, body []byte) string {
	v.request.Header.SetContentType("application/json")
	v.request.SetBodyRaw(body)
	v.scratch = body
	return v.send(kind)
}

func (v *Visitor) send(kind Kind) string {
	start := time.Now()
	answer := v.roundTrip()
	v.report.Outcomes[Outcome{Kind: kind, Answer: answer}]++
	v.report.latencies[kind] = append(v.report.latencies[kind], time.Since(start))
	return answer
}

// roundTrip sends the prepared request. It returns the door's error code, or one of the constants [Accepted], [OK] and
// [NoAnswer].
func (v *Visitor) roundTrip() string {
	if err := v.client.Do(&v.request, &v.response); err != nil {
		return NoAnswer
	}
	switch v.response.StatusCode() {
	case http.StatusAccepted:
		return Accepted
	case http.StatusOK, http.StatusNoContent:
		return OK
	}
	if code := v.Field("code"); code != "" {
		return code
	}
	return NoAnswer // an error response without a code comes from a proxy, not from the door
}
