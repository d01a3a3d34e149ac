package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/test/release"
	"doorbuster/test/servers"
)

// The type "shop" runs a door and a worker, both from the previous release. It also runs a webhook receiver.
type shop struct {
	ctx          context.Context
	installation servers.Installation
	redis        *servers.Redis
	db           *sql.DB
	door, worker *servers.Doorbuster
	orders       []string // the IDs of all accepted orders

	mu           sync.Mutex // guards the fields below, which the webhook receiver also uses
	receiverDown bool
	told         release.Responses
}

func startShop(ctx context.Context, redis *servers.Redis, installation servers.Installation) *shop {
	s := &shop{ctx: ctx, installation: installation, redis: redis, db: must(sql.Open("mysql", installation.DSN))}
	s.told = release.Responses{Door: map[string]string{}, Admin: map[string]string{}, Queued: map[string]string{}}
	receiver := httptest.NewServer(http.HandlerFunc(s.receive))
	s.door = must(installation.Launch("api"))
	check(s.door.Ready(ctx))
	s.worker = must(installation.Launch("worker",
		"DOORBUSTER_WEBHOOK_URL="+receiver.URL, "DOORBUSTER_WEBHOOK_SECRET="+servers.WebhookSecret))
	check(s.worker.Ready(ctx))
	return s
}

func (s *shop) receive(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.receiverDown {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	var batch struct{ Events []document }
	check(json.UnmarshalRead(r.Body, &batch, json.MatchCaseInsensitiveNames(true)))
	for _, event := range batch.Events {
		s.told.Delivered = append(s.told.Delivered, event.ID)
	}
}

// The document type contains the few JSON fields that this command reads from responses and events.
type document struct{ ID, Status, State, Next string }

func read(answer string) (d document) {
	check(json.Unmarshal([]byte(answer), &d, json.MatchCaseInsensitiveNames(true)))
	return d
}

// call sends a request, given as "METHOD /path", and panics unless it succeeds. All requests use the same idempotency
// key.
func (s *shop) call(url, bearer, route, body string) string {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(s.ctx, method, url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+bearer)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", "first")
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	answer := string(must(io.ReadAll(response.Body)))
	if response.StatusCode/100 != 2 {
		log.Panicf("%s: %s", route, answer)
	}
	return answer
}

func (s *shop) backend(route, body string) string {
	return s.call(s.door.DoorURL, servers.APIKey, route, body)
}

func (s *shop) admin(route, body string) string {
	return s.call(s.door.AdminURL, servers.AdminKey, route, body)
}

// order sends an order for one item, and returns the response body. The argument "more" contains extra JSON fields for
// the order.
func (s *shop) order(slug, buyer, sku string, quantity int, more ...string) string {
	members := append(more, fmt.Sprintf(`"buyer": %q, "sku": %q, "quantity": %d`, buyer, sku, quantity))
	return s.send(slug, "{"+strings.Join(members, ", ")+"}")
}

// send sends an order with the given JSON body, and returns the response body.
func (s *shop) send(slug, body string) string {
	answer := s.backend("POST /v1/sales/"+slug+"/orders", body)
	s.orders = append(s.orders, read(answer).ID)
	return answer
}

func (s *shop) count(query string) (n int) {
	check(s.db.QueryRowContext(s.ctx, query).Scan(&n))
	return n
}

// buy orders one unit, waits until the order has the given status, and returns the order's ID.
func (s *shop) buy(slug, buyer, sku, status string) string {
	id := read(s.order(slug, buyer, sku, 1)).ID
	s.awaitStatus(id, status)
	return id
}

func (s *shop) act(id, action, body string) { s.backend("POST /v1/orders/"+id+"/"+action, body) }

func (s *shop) exec(statement string) { must(s.db.ExecContext(s.ctx, statement)) }

func (s *shop) awaitStatus(id, status string) {
	await(id+" is "+status, func() bool { return read(s.backend("GET /v1/orders/"+id, "")).Status == status })
}

func await(what string, condition func() bool) {
	for start := time.Now(); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			log.Panicf("timed out after a minute waiting until: %s", what)
		}
	}
}
