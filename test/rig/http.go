package rig

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// Caller sends HTTP requests to a door or an admin listener, always with the same bearer token.
type Caller struct {
	T           testing.TB
	URL, Bearer string
}

// httpClient has its own transport. Closing any httptest server also closes the idle connections of
// http.DefaultTransport. So if the tests shared http.DefaultTransport, one test could break a request of a parallel
// test.
var httpClient = &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}

// Do sends a request. The route has the form "METHOD /path", and each header has the form "Name: value".
func (c Caller) Do(route, body string, headers ...string) Reply {
	c.T.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := Must(http.NewRequestWithContext(c.T.Context(), method, c.URL+path, strings.NewReader(body)))(c.T)
	if c.Bearer != "" {
		request.Header.Set("Authorization", "Bearer "+c.Bearer)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return Reply{t: c.T, Route: route, Body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{t: c.T, Route: route, Body: err.Error()}
	}
	return Reply{t: c.T, Route: route, Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

// Get sends a GET request. A proxy may cache the sale page for one second. If the reply is such a cached copy, Get
// waits until the copy has expired and asks again, so that the test sees the current state.
func (c Caller) Get(path string, headers ...string) Reply {
	c.T.Helper()
	reply := c.Do("GET "+path, "", headers...)
	if FromCache(reply.Header) && reply.Header.Get("Cache-Control") == "public, max-age=1" {
		time.Sleep(time.Second)
		return c.Do("GET "+path, "", headers...)
	}
	return reply
}
