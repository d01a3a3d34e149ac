//go:build upgrade

package upgrade_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/test/release"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// pause marks a point in a request's text at which the client waits briefly before it sends more.
const pause = "\x00pause\x00"

// unusualRequest is the raw text that a client writes on one connection. Each \n in the text is sent as \r\n.
type unusualRequest struct {
	text       string
	answers    int  // the number of expected responses, if it is more than one
	statusOnly bool // true if the headers may differ between releases, so the test compares only the status
}

func unusualRequests() map[string]unusualRequest {
	const (
		key     = "Authorization: Bearer " + servers.APIKey + "\n"
		origin  = "Origin: https://shop.example\n"
		body    = `{"sku": "shoe", "buyer": "ann"}`
		sized   = "Content-Length: 31\n\n" + body
		chunked = "Transfer-Encoding: chunked\n\n"
		chunks  = "f\n" + `{"sku": "shoe",` + "\n" + pause + "10\n" + ` "buyer": "ann"}` + "\n0\n"
	)
	start := func(line string) string { return line + " HTTP/1.1\nHost: door\n" }
	order := start("POST /v1/sales/kicks/orders") + key + "Idempotency-Key: k\n"
	page := start("GET /v1/sales/kicks")
	poll := "/v1/orders/" + string(sale.NewOrderID(rig.Slug, "ann", "k"))
	preflight := start("OPTIONS /v1/sales/kicks/orders")
	asking := func(method, headers string) string {
		return "Access-Control-Request-Method: " + method + "\nAccess-Control-Request-Headers: " + headers + "\n\n"
	}
	padding := func(n int) string { return strings.Repeat("a", n) }
	return map[string]unusualRequest{
		"plain":           {text: order + origin + sized},
		"chunked":         {text: order + chunked + chunks + "\n"},
		"a trailer":       {text: order + "Trailer: X-Sum\n" + chunked + chunks + "X-Sum: 1\n\n"},
		"a broken chunk":  {text: order + chunked + "zz\n", statusOnly: true},
		"a late body":     {text: order + "Content-Length: 31\n\n" + pause + body},
		"a stalled body":  {text: order + "Content-Length: 31\n\n{", statusOnly: true},
		"a stalled chunk": {text: order + chunked + "f\n{", statusOnly: true},
		"no second chunk": {text: order + chunked + "1\n{\n", statusOnly: true},
		"stalled headers": {text: order},
		"no body":         {text: order + "\n"},
		"expecting": {
			text:    order + "Expect: 100-continue\nContent-Length: 31\n\n" + pause + body,
			answers: 2,
		},
		"expecting too much":   {text: order + "Expect: 100-continue\nContent-Length: 99999\n\n", statusOnly: true},
		"too large":            {text: order + "Content-Length: 200000\n\n" + padding(200_000), statusOnly: true},
		"too large, in chunks": {text: order + chunked + "5000\n" + padding(0x5000) + "\n0\n\n", statusOnly: true},
		"a form":               {text: order + "Content-Type: multipart/form-data; boundary=a\n" + sized},
		"a charset":            {text: order + "Content-Type: Application/JSON; charset=utf-8\n" + sized},
		"two lengths":          {text: order + "Content-Length: 5\n" + sized, statusOnly: true},
		"a negative length":    {text: order + "Content-Length: -1\n\n", statusOnly: true},
		"another encoding":     {text: order + "Transfer-Encoding: gzip\n\n", statusOnly: true},
		"two keys":             {text: order + "Idempotency-Key: other\n" + sized},
		"lower case":           {text: start("GET "+poll) + strings.ToLower(key) + "\n"},
		"pipelined":            {text: page + "\n" + order + sized + start("GET /nowhere") + "\n", answers: 3},
		"a GET with a body":    {text: page + sized + page + "\n", answers: 2},
		"large headers":        {text: order + "Cookie: " + padding(16_000) + "\n" + sized},
		"too large headers":    {text: order + "Cookie: " + padding(40_000) + "\n" + sized, statusOnly: true},
		"no host":              {text: "GET /v1/sales/kicks HTTP/1.1\n\n", statusOnly: true},
		"HTTP/1.0":             {text: "GET /v1/sales/kicks HTTP/1.0\n\n"},
		"no HTTP":              {text: "hello\n\n", statusOnly: true},
		"closing":              {text: page + "Connection: close\n\n"},
		"HEAD of the page":     {text: start("HEAD /v1/sales/kicks") + "\n"},
		"HEAD of an order":     {text: start("HEAD "+poll) + key + "\n"},
		"HEAD of the docs":     {text: start("HEAD /docs") + "\n", statusOnly: true},
		"HEAD of a check":      {text: start("HEAD /readyz") + "\n"},
		"unchanged":            {text: page + origin + "If-None-Match: *\n\n"},
		"a whole address":      {text: start("GET http://door/v1/sales/kicks") + "\n"},
		"a query":              {text: start("GET /v1/sales/kicks?a=/b") + "\n"},
		"an escape":            {text: start("GET /v1/sales/k%69cks") + "\n"},
		"an escaped slash":     {text: start("GET /v1/sales/kicks%2Forders") + "\n"},
		"a broken escape":      {text: start("GET /v1/sales/%zz") + "\n", statusOnly: true},
		"dots":                 {text: start("GET /v1/sales/x/../kicks") + "\n"},
		"two slashes":          {text: start("GET /v1//sales/kicks") + "\n"},
		"a last slash":         {text: start("GET /v1/sales/kicks/") + "\n"},
		"a wrong method":       {text: start("DELETE /v1/sales/kicks") + origin + "\n"},
		"no key":               {text: start("GET "+poll) + origin + "\n"},
		"an adapted route":     {text: start("GET /v1/sales/kicks/orders?buyer=ann") + key + origin + "\n"},
		"another origin":       {text: order + "Origin: https://other.example\n" + sized},
		"a preflight":          {text: preflight + origin + asking("POST", "authorization,idempotency-key")},
		"from a subdomain":     {text: preflight + "Origin: https://A.eu.example\n" + asking("GET", "prefer")},
		"a foreign preflight":  {text: preflight + "Origin: https://eu.example\n" + asking("POST", "prefer")},
		"for another method":   {text: preflight + origin + asking("DELETE", "authorization")},
		"for another header":   {text: preflight + origin + asking("POST", "authorization,x-other")},
		"no preflight":         {text: preflight + origin + "\n"},
	}
}

// responsesTo sends raw HTTP text to a door. The text may get several responses, for example if it contains several
// requests. For each response, the result contains the status. Unless request.statusOnly is set, the result also
// contains the headers and the body of any error.
func responsesTo(t *testing.T, door rig.Process, request unusualRequest) (answers []string) {
	address := strings.TrimPrefix(door.DoorURL, "http://")
	connection := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", address))(t)
	defer connection.Close()
	rig.Check(t, connection.SetDeadline(time.Now().Add(20*time.Second)))
	for part := range strings.SplitSeq(strings.ReplaceAll(request.text, "\n", "\r\n"), pause) {
		rig.Must(io.WriteString(connection, part))(t)
		time.Sleep(200 * time.Millisecond)
	}

	method, _, _ := strings.Cut(request.text, " ")
	reader := bufio.NewReader(connection)
	for range max(1, request.answers) {
		response, err := http.ReadResponse(reader, &http.Request{Method: method})
		if err != nil {
			return append(answers, err.Error())
		}
		answers = append(answers, fmt.Sprint(response.StatusCode))
		if !request.statusOnly {
			body := string(rig.Must(io.ReadAll(response.Body))(t))
			answers = append(answers, detailsOf(response, body)...)
		}
		_ = response.Body.Close() // ignore the error, because the door may have reset the connection
	}
	return answers
}

// detailText matches the field "detail" of an error response. The field's text may differ between releases, but must
// not be empty.
var detailText = regexp.MustCompile(`"detail":"(\\.|[^"\\])+"`)

func detailsOf(response *http.Response, body string) []string {
	details := []string{fmt.Sprint("closes: ", response.Close)}
	if response.StatusCode >= http.StatusBadRequest {
		details = append(details, detailText.ReplaceAllString(body, `"detail":"…"`))
	}
	for name, values := range response.Header {
		switch name {
		case "Date", "Etag", "Content-Length": // these values differ between doors, so only the name is compared
			details = append(details, name)
		case "Cache-Control":
			// The two releases forbid caching with different words, so only a permission to cache is compared.
			if strings.Contains(values[0], "public") {
				details = append(details, name+": "+values[0])
			}
		case "Vary":
			// The previous release did not name the headers Authorization and Accept-Encoding here.
			for header := range strings.SplitSeq(strings.Join(values, ", "), ", ") {
				if header != "Authorization" && header != "Accept-Encoding" {
					details = append(details, name+": "+header)
				}
			}
		default:
			details = append(details, name+": "+strings.Join(values, ", "))
		}
	}
	slices.Sort(details)
	return details
}

func TestUnusualHTTPGetsTheSameResponsesAsFromTheRunningRelease(t *testing.T) {
	rig.NeedServers(t)
	start := func(binary string) rig.Process {
		const origins = "DOORBUSTER_CORS_ORIGINS=https://shop.example,https://*.eu.example"
		door := rig.NewStores(t).LaunchBinary(binary, "api", origins)
		rig.Check(t, door.Ready(t.Context()))
		door.Admin.Do("POST /v1/sales", rig.JSON(rig.NewSale(9))).Is("201")
		door.Backend.Order(rig.Slug, "k", `{"sku": "shoe", "buyer": "ann"}`).Is("202")
		return door
	}
	released := start(rig.Must(release.Build(t.Context(), t.TempDir()))(t))
	current := start(rig.Binary(t))
	for name, request := range unusualRequests() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.Same(t, "the answers", responsesTo(t, current, request), responsesTo(t, released, request))
		})
	}
}
