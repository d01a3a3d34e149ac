-- +goose Up

-- The embedded mode's copy of the MySQL schema, which has the comments.

CREATE TABLE installation (
  only_row TINYINT NOT NULL PRIMARY KEY,
  id TEXT NOT NULL
);

CREATE TABLE sales (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  slug TEXT NOT NULL,
  settings TEXT NOT NULL DEFAULT '',
  rehearsal BOOL NOT NULL DEFAULT 0,
  closed BOOL NOT NULL DEFAULT 0,
  delivered BOOL NOT NULL DEFAULT 0,
  seq BIGINT NOT NULL DEFAULT 0,
  token TEXT NOT NULL DEFAULT '',
  items INT NOT NULL DEFAULT 0,
  unpaid BIGINT NOT NULL DEFAULT 0,
  confirmed BIGINT NOT NULL DEFAULT 0,
  expired BIGINT NOT NULL DEFAULT 0,
  cancelled BIGINT NOT NULL DEFAULT 0,
  failed BIGINT NOT NULL DEFAULT 0,
  confirmed_minor TEXT NOT NULL DEFAULT '0',
  takings_minor TEXT NOT NULL DEFAULT '0',
  refund_due_minor TEXT NOT NULL DEFAULT '0',
  refunded_minor TEXT NOT NULL DEFAULT '0'
);
CREATE UNIQUE INDEX sales_by_slug ON sales (slug);
CREATE INDEX sales_by_closed ON sales (closed);
CREATE INDEX sales_by_delivered ON sales (delivered);

CREATE TABLE items (
  sale_id INT NOT NULL,
  sku TEXT NOT NULL,
  place INT NOT NULL,
  name TEXT NOT NULL,
  price_minor BIGINT NOT NULL,
  stock BIGINT NOT NULL,
  limit_per_buyer BIGINT NOT NULL,
  paused BOOL NOT NULL,
  unpaid BIGINT NOT NULL,
  confirmed BIGINT NOT NULL,
  PRIMARY KEY (sale_id, sku)
);

CREATE TABLE orders (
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
  pay_by DATETIME NULL,
  payments TEXT NULL,
  PRIMARY KEY (sale_id, n)
);
CREATE UNIQUE INDEX orders_by_id ON orders (id);
CREATE INDEX orders_by_deadline ON orders (sale_id, status, pay_by);

CREATE TABLE failures (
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
  pay_by DATETIME NULL,
  payments TEXT NULL,
  PRIMARY KEY (sale_id, n)
);
CREATE UNIQUE INDEX failures_by_id ON failures (id);
CREATE INDEX failures_by_deadline ON failures (sale_id, status, pay_by);

CREATE TABLE rehearsal_orders (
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
  pay_by DATETIME NULL,
  payments TEXT NULL,
  PRIMARY KEY (sale_id, n)
);
CREATE UNIQUE INDEX rehearsal_orders_by_id ON rehearsal_orders (id);
CREATE INDEX rehearsal_orders_by_deadline ON rehearsal_orders (sale_id, status, pay_by);

CREATE TABLE journal (
  sale_id INT NOT NULL,
  seq BIGINT NOT NULL,
  token TEXT NOT NULL,
  follows TEXT NOT NULL,
  at DATETIME NOT NULL,
  created INT NOT NULL,
  admin BOOL NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (sale_id, seq)
);
CREATE INDEX journal_by_time ON journal (sale_id, at, created);
CREATE INDEX journal_by_admin ON journal (sale_id, admin, seq);

CREATE TABLE payment_references (
  sale_id INT NOT NULL,
  n BIGINT NOT NULL,
  reference TEXT NOT NULL,
  PRIMARY KEY (sale_id, n, reference)
);
CREATE INDEX payment_references_by_reference ON payment_references (reference);

CREATE TABLE stock_keys (
  sale_id INT NOT NULL,
  stock_key TEXT NOT NULL,
  sku TEXT NOT NULL,
  delta BIGINT NOT NULL,
  PRIMARY KEY (sale_id, stock_key)
);

CREATE TABLE blocked_buyers (
  sale_id INT NOT NULL,
  buyer TEXT NOT NULL,
  PRIMARY KEY (sale_id, buyer)
);

CREATE TABLE deliveries (
  sale_id INT NOT NULL PRIMARY KEY,
  seq BIGINT NOT NULL DEFAULT 0,
  token TEXT NOT NULL DEFAULT '',
  remaining INT NOT NULL DEFAULT 0,
  attempts INT NOT NULL DEFAULT 0,
  sender TEXT NOT NULL DEFAULT '',
  busy_until DATETIME NULL
);

INSERT INTO installation (only_row, id) VALUES (1, lower(hex(randomblob(4))));
