// Package client calls the door and the admin API, for the command line.
package client

import (
	"bytes"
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

// ErrUnreachable says that no answer came, so that the outcome is unknown.
var ErrUnreachable = errors.New("no answer")

// Client calls one listener with one key. A refusal is a [*wire.Problem].
type Client struct {
	URL      string
	Key      string
	Operator string // a name for the admin log
}

// Request is one call.
type Request struct {
	Method, Path   string
	Body           []byte
	IdempotencyKey string
}

// Path joins the parts of a path, each of which stays one segment.
func Path(parts ...string) string {
	var path strings.Builder
	for _, part := range parts {
		escaped := url.PathEscape(part)
		if strings.Trim(part, ".") == "" { // unescaped, . and .. would be resolved as in a file path
			escaped = strings.Repeat("%2E", len(part))
		}
		path.WriteString("/" + escaped)
	}
	return "/v1" + path.String()
}

// Open makes the call, and returns a successful answer with its body unread.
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
	response, err := http.DefaultClient.Do(request)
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
		return nil, fmt.Errorf("%w from Doorbuster: %s said %s", ErrUnreachable, request.URL.Host, response.Status)
	}
	return nil, &problem
}

// timeout bounds a call, and is longer than the server gives any.
const timeout = 6 * time.Minute

// Call makes the call, and decodes its answer.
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
		return out, fmt.Errorf("%w that can be read from %s", ErrUnreachable, response.Request.URL.Host)
	}
	return out, nil
}

// Get reads a document.
func Get[Out any](ctx context.Context, c Client, path string) (Out, error) {
	return Call[Out](ctx, c, Request{Method: http.MethodGet, Path: path})
}

// Send makes the call with a document as its body.
func Send[Out, In any](ctx context.Context, c Client, r Request, body In) (out Out, err error) {
	r.Body, err = json.Marshal(body)
	if err != nil {
		return out, err
	}
	return Call[Out](ctx, c, r)
}
