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
