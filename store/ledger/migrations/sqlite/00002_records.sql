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
