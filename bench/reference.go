package main

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hibiken/asynq"
	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"
)

// This file contains the reference servers: simple order servers that the benchmark compares with Doorbuster. These
// servers do as little work as possible. They check no API keys or tokens, and have no journal, payments or payment
// deadlines.

func referenceSchema() []string {
	return []string{
		`CREATE TABLE items (sku VARBINARY(255) PRIMARY KEY, stock BIGINT NOT NULL, sold BIGINT NOT NULL DEFAULT 0)`,
		`CREATE TABLE units (sku VARBINARY(255), n BIGINT, PRIMARY KEY (sku, n))`,
		`CREATE TABLE orders (n BIGINT AUTO_INCREMENT PRIMARY KEY, buyer VARBINARY(255) NOT NULL UNIQUE,
			request VARBINARY(255) NOT NULL, sku VARBINARY(255) NOT NULL, created_at DATETIME(6) NOT NULL)`,
	}
}

// textbookScript reserves one unit in Redis, unless the item is sold out or the buyer already has a unit.
const textbookScript = `
if tonumber(redis.call('GET', KEYS[1])) < 1 or redis.call('SADD', KEYS[2], ARGV[1]) == 0 then return 0 end
redis.call('DECR', KEYS[1])
return 1`

type referenceOrder struct {
	Buyer string `json:"buyer"`
	SKU   string `json:"sku"`
	Key   string `json:"key"`
}

var errSoldOut = errors.New("sold out")

func serveReference(ctx context.Context, name string) error {
	db, err := sqlx.Open("mysql", os.Getenv("DSN")+"?interpolateParams=true&transaction_isolation='READ-COMMITTED'")
	if err != nil {
		return err
	}
	name, count, _ := strings.Cut(name, ":") // a name can end with the number of connections to MySQL
	conns, err := strconv.Atoi(cmp.Or(count, "8"))
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(conns)
	db.SetMaxIdleConns(conns)
	client := redis.NewClient(&redis.Options{Addr: os.Getenv("REDIS"), PoolSize: 64})

	handler := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }
	switch name {
	case "direct":
		handler = ordering(func(o referenceOrder) error { return createOrder(ctx, db, o, countUnit) })
	case "skip-locked":
		handler = ordering(func(o referenceOrder) error { return createOrder(ctx, db, o, takeUnitRow) })
	case "textbook-door":
		handler = ordering(textbookDoor(ctx, client))
	case "textbook-worker":
		if err := startTextbookWorker(client, db); err != nil {
			return err
		}
	}
	return http.ListenAndServe(os.Getenv("LISTEN"), http.HandlerFunc(handler))
}

// The function `ordering` returns a handler that decodes an order and passes the order to the callback `take`.
func ordering(take func(referenceOrder) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		o := referenceOrder{Key: r.Header.Get("Idempotency-Key")}
		if err := json.NewDecoder(r.Body).Decode(&o); err != nil {
			http.Error(w, `{"code":"internal"}`, http.StatusInternalServerError)
			return
		}
		err := take(o)
		switch {
		case errors.Is(err, errSoldOut):
			http.Error(w, `{"code":"sold_out"}`, http.StatusConflict)
		case err != nil:
			http.Error(w, `{"code":"internal"}`, http.StatusInternalServerError)
		default:
			w.WriteHeader(http.StatusAccepted)
		}
	}
}

// createOrder writes one order in its own transaction. Orders compete for the locks on the stock. So the transaction
// takes the unit last, to keep its lock only briefly.
func createOrder(
	ctx context.Context, db *sqlx.DB, o referenceOrder, takeUnit func(context.Context, *sqlx.Tx, string) error,
) error {
	tx, err := db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	const insert = `INSERT INTO orders (buyer, request, sku, created_at) VALUES (?, ?, ?, NOW(6))`
	_, err = tx.ExecContext(ctx, insert, o.Buyer, o.Key, o.SKU)
	if err != nil {
		return err
	}
	if err := takeUnit(ctx, tx, o.SKU); err != nil {
		return err
	}
	return tx.Commit()
}

// countUnit takes a unit from a counter in the item's row. All orders for the item wait for the lock on that row.
func countUnit(ctx context.Context, tx *sqlx.Tx, sku string) error {
	taken, err := tx.ExecContext(ctx, `UPDATE items SET sold = sold + 1 WHERE sku = ? AND sold < stock`, sku)
	if err != nil {
		return err
	}
	if n, _ := taken.RowsAffected(); n == 0 {
		return errSoldOut
	}
	return nil
}

// takeUnitRow takes a unit from a table that has one row for each unit. It skips the rows that other orders have
// locked, so no order waits for another order.
func takeUnitRow(ctx context.Context, tx *sqlx.Tx, sku string) error {
	var n int64
	err := tx.GetContext(ctx, &n, `SELECT n FROM units WHERE sku = ? ORDER BY n LIMIT 1 FOR UPDATE SKIP LOCKED`, sku)
	if errors.Is(err, sql.ErrNoRows) {
		return errSoldOut
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, `DELETE FROM units WHERE sku = ? AND n = ?`, sku, n)
	}
	return err
}

func textbookDoor(ctx context.Context, client *redis.Client) func(referenceOrder) error {
	script := redis.NewScript(textbookScript)
	queue := asynq.NewClientFromRedisClient(client)
	return func(o referenceOrder) error {
		won, err := script.Run(ctx, client, []string{"stock:" + o.SKU, "buyers"}, o.Buyer).Bool()
		if err != nil {
			return err
		}
		if !won {
			return errSoldOut
		}
		payload, err := json.Marshal(o)
		if err != nil {
			return err
		}
		_, err = queue.EnqueueContext(ctx, asynq.NewTask("order", payload))
		return err
	}
}

func startTextbookWorker(client *redis.Client, db *sqlx.DB) error {
	config := asynq.Config{Concurrency: 16, TaskCheckInterval: 20 * time.Millisecond}
	pool := asynq.NewServerFromRedisClient(client, config)
	return pool.Start(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		var o referenceOrder
		if err := json.Unmarshal(task.Payload(), &o); err != nil {
			return err
		}
		return createOrder(ctx, db, o, countUnit)
	}))
}
