-- +goose Up

-- This is the SQLite version of mysql/00005_many_sales.sql. The comments in that file explain the changes.

ALTER TABLE sales ADD archived BOOL NOT NULL DEFAULT 0;
CREATE INDEX sales_by_archived ON sales (archived);

ALTER TABLE items ADD image_url TEXT NOT NULL DEFAULT '';
ALTER TABLE items ADD regular_price_minor BIGINT NOT NULL DEFAULT 0;
ALTER TABLE items ADD metadata TEXT NOT NULL DEFAULT '';

ALTER TABLE journal ADD kinds BIGINT NOT NULL DEFAULT -1;

ALTER TABLE deliveries ADD kinds BIGINT NOT NULL DEFAULT -1;
ALTER TABLE deliveries ADD batch_limit INT NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD last_error TEXT NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD refused_event TEXT NOT NULL DEFAULT '';
CREATE INDEX deliveries_by_busy_until ON deliveries (busy_until);

CREATE TABLE limit_counts (
  counter BLOB NOT NULL,
  sale_id INT NOT NULL,
  units BIGINT NOT NULL,
  PRIMARY KEY (counter, sale_id)
);

CREATE TABLE series (
  name TEXT NOT NULL PRIMARY KEY,
  identity_key TEXT NOT NULL DEFAULT ''
);

CREATE TABLE blocked_everywhere (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash BLOB NOT NULL,
  buyer TEXT NOT NULL
);
CREATE UNIQUE INDEX blocked_everywhere_by_hash ON blocked_everywhere (hash);

CREATE TABLE block_list_version (
  only_row TINYINT NOT NULL PRIMARY KEY,
  token TEXT NOT NULL DEFAULT ''
);
INSERT INTO block_list_version (only_row) VALUES (1);

CREATE TABLE buyer_orders (
  sale_id INT NOT NULL,
  n BIGINT NOT NULL,
  buyer_hash BIGINT NOT NULL,
  created_ms BIGINT NOT NULL,
  id TEXT NOT NULL,
  PRIMARY KEY (sale_id, n)
);
CREATE INDEX buyer_orders_by_buyer ON buyer_orders (buyer_hash, created_ms, id);

CREATE TABLE sale_search (
  sale_id INT NOT NULL PRIMARY KEY,
  names TEXT NOT NULL,
  metadata TEXT NOT NULL
);

CREATE TABLE feed (
  n BIGINT NOT NULL PRIMARY KEY,
  token TEXT NOT NULL,
  sale_id INT NOT NULL,
  seq BIGINT NOT NULL,
  kinds BIGINT NOT NULL
);

CREATE TABLE feed_blocks (
  block BIGINT NOT NULL PRIMARY KEY,
  kinds BIGINT NOT NULL
);

CREATE TABLE feed_lock (
  only_row TINYINT NOT NULL PRIMARY KEY
);
INSERT INTO feed_lock (only_row) VALUES (1);

CREATE TABLE feed_cursors (
  sale_id INT NOT NULL PRIMARY KEY,
  seq BIGINT NOT NULL,
  damaged_seq BIGINT NOT NULL DEFAULT 0,
  void_to BIGINT NOT NULL DEFAULT 0
);
