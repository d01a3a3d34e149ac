-- +goose Up

-- The embedded mode's copy of the MySQL migration, which has the comments.

ALTER TABLE sales RENAME COLUMN settings TO details;
ALTER TABLE orders RENAME COLUMN payments TO details;
ALTER TABLE failures RENAME COLUMN payments TO details;
ALTER TABLE rehearsal_orders RENAME COLUMN payments TO details;

CREATE TABLE receipts (
  slug TEXT NOT NULL,
  id TEXT NOT NULL,
  written_ms BIGINT NOT NULL,
  orders INT NOT NULL,
  body BLOB NOT NULL,
  PRIMARY KEY (slug, id)
);

CREATE TABLE old_gates (
  slug TEXT NOT NULL PRIMARY KEY
);

ALTER TABLE sales ADD partial_minor TEXT NOT NULL DEFAULT '0';
ALTER TABLE sales ADD discount_minor TEXT NOT NULL DEFAULT '0';
ALTER TABLE sales ADD unpaid_since_ms BIGINT NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD sending INT NOT NULL DEFAULT 0;

CREATE TABLE pulses (
  sale_id INT NOT NULL PRIMARY KEY,
  at_ms BIGINT NOT NULL DEFAULT 0,
  held_until_ms BIGINT NOT NULL DEFAULT 0
);

ALTER TABLE orders ADD basket BLOB;
ALTER TABLE orders ADD metadata BLOB;
ALTER TABLE failures ADD basket BLOB;
ALTER TABLE failures ADD metadata BLOB;
ALTER TABLE rehearsal_orders ADD basket BLOB;
ALTER TABLE rehearsal_orders ADD metadata BLOB;
ALTER TABLE sales ADD pools INT NOT NULL DEFAULT 0;
ALTER TABLE items ADD pools TEXT NOT NULL DEFAULT '';
ALTER TABLE items ADD ordered BOOL NOT NULL DEFAULT 0;
ALTER TABLE stock_keys ADD pool TEXT NOT NULL DEFAULT '';

CREATE TABLE pools (
  sale_id INT NOT NULL,
  name TEXT NOT NULL,
  place INT NOT NULL,
  stock BIGINT NOT NULL,
  unpaid BIGINT NOT NULL,
  confirmed BIGINT NOT NULL,
  waiting BIGINT NOT NULL,
  PRIMARY KEY (sale_id, name)
);

ALTER TABLE sales ADD waiting BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sales ADD draw BLOB;
ALTER TABLE items ADD waiting BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sales ADD deleted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE journal ADD silent BOOL NOT NULL DEFAULT 0;

CREATE TABLE waiting_orders (
  sale_id INT NOT NULL,
  n BIGINT NOT NULL,
  id TEXT NOT NULL,
  buyer TEXT NOT NULL,
  sku TEXT NOT NULL,
  quantity INT NOT NULL,
  price_minor BIGINT NOT NULL,
  currency TEXT NOT NULL,
  created_at DATETIME NOT NULL,
  reason TEXT NOT NULL DEFAULT '',
  status TEXT NOT NULL,
  version INT NOT NULL,
  entry BIGINT NOT NULL,
  pay_by DATETIME,
  details BLOB,
  basket BLOB,
  metadata BLOB,
  shape TEXT NOT NULL,
  place INT NOT NULL,
  joined BIGINT NOT NULL,
  lot TEXT NOT NULL,
  chances INT NOT NULL,
  refused BOOL NOT NULL,
  PRIMARY KEY (sale_id, n)
);
CREATE UNIQUE INDEX waiting_orders_by_id ON waiting_orders (id);
CREATE INDEX waiting_orders_by_turn ON waiting_orders (sale_id, shape, place, joined);

CREATE TABLE waiting_groups (
  sale_id INT NOT NULL,
  shape TEXT NOT NULL,
  wanted BLOB NOT NULL,
  orders BIGINT NOT NULL,
  first_place INT NOT NULL,
  first_joined BIGINT NOT NULL,
  PRIMARY KEY (sale_id, shape)
);

CREATE TABLE draw_keys (
  sale_id INT NOT NULL PRIMARY KEY,
  secret BLOB NOT NULL,
  lot_key BLOB NOT NULL
);

CREATE TABLE draw_lists (
  sale_id INT NOT NULL,
  hash TEXT NOT NULL,
  part INT NOT NULL,
  body BLOB NOT NULL,
  PRIMARY KEY (sale_id, hash, part)
);
