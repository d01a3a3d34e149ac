// Package client is an HTTP client for the door and the admin API. The commands and the shop use it.
package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/wire"
)

// ErrUnreachable means that no usable response arrived. The server may or may not have executed the request.
var ErrUnreachable = errors.New("no response")

// Client calls either the door or the admin listener, and authenticates with Key. If the server refuses a request, the
// error is a [*wire.Problem].
type Client struct {
	URL      string
	Key      string
	Operator string       // the operator's name, which the sale's log shows next to each change
	HTTP     *http.Client // nil means http.DefaultClient
}

// Request describes one HTTP request.
type Request struct {
	Method, Path   string
	Body           []byte
	IdempotencyKey string
}

// Path builds a URL path under /v1. Each part is escaped, so that it becomes exactly one path segment.
func Path(parts ...string) string {
	var path strings.Builder
	for _, part := range parts {
		escaped := url.PathEscape(part)
		// Escape a part that has only dots. Otherwise the server would read "." as the current directory, and ".." as
		// the parent directory.
		if strings.Trim(part, ".") == "" {
			escaped = strings.Repeat("%2E", len(part))
		}
		path.WriteString("/" + escaped)
	}
	return "/v1" + path.String()
}

// Open sends the request, and returns the response if the request succeeded. The caller must read and close the
// response body.
func (c Client) Open(ctx context.Context, r Request) (*http.Response, error) {
	address := strings.TrimRight(c.URL, "/") + r.Path
	request, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(r.Body))
	if err != nil {
		return nil, fmt.Errorf("%w: the server's address is not a URL", ErrUnreachable)
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	if c.Operator != "" {
		request.SetBasicAuth(strings.ReplaceAll(c.Operator, ":", " "), c.Key)
	}
	request.Header.Set("Content-Type", "application/json")
	if r.IdempotencyKey != "" {
		request.Header.Set("Idempotency-Key", r.IdempotencyKey)
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w from %s: %w", ErrUnreachable, request.URL.Host, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	var problem wire.Problem
	err = json.UnmarshalRead(io.LimitReader(response.Body, 1<<16), &problem)
	if err != nil || problem.Code == "" {
		return nil, fmt.Errorf("%w from Doorbuster: the server at %s returned %s without a Doorbuster error code",
			ErrUnreachable, request.URL.Host, response.Status)
	}
	return nil, &problem
}

// timeout is the client's time limit for one request. This limit is longer than the server's own timeout for any
// request.
const timeout = 6 * time.Minute

// Call sends the request, and decodes the JSON response.
func Call[Out any](ctx context.Context, c Client, r Request) (out Out, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := c.Open(ctx, r)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNoContent {
		return out, nil
	}
	if err := json.UnmarshalRead(response.Body, &out); err != nil {
		return out, fmt.Errorf("%w could be read: the server at %s returned incomplete or unexpected JSON",
			ErrUnreachable, response.Request.URL.Host)
	}
	return out, nil
}

// Get sends a GET request, and decodes the JSON response.
func Get[Out any](ctx context.Context, c Client, path string) (Out, error) {
	return Call[Out](ctx, c, Request{Method: http.MethodGet, Path: path})
}

// Send sends the request with body encoded as JSON, and decodes the JSON response.
func Send[Out, In any](ctx context.Context, c Client, r Request, body In) (out Out, err error) {
	r.Body, err = json.Marshal(body)
	if err != nil {
		return out, err
	}
	return Call[Out](ctx, c, r)
}
