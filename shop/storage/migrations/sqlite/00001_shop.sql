-- +goose Up
-- These are the same tables as in the folder "mysql".

CREATE TABLE shop_jobs (
  id       TEXT NOT NULL PRIMARY KEY,
  kind     TEXT NOT NULL,
  queue    TEXT NOT NULL,
  payload  TEXT NOT NULL,
  state    TEXT NOT NULL,
  round    TEXT NOT NULL,
  since_ms BIGINT NOT NULL,
  due_ms   BIGINT NOT NULL,
  lease_ms BIGINT NOT NULL DEFAULT 0,
  problem  TEXT NOT NULL DEFAULT ''
);
CREATE INDEX shop_jobs_by_state ON shop_jobs (state, queue, due_ms);
CREATE INDEX shop_jobs_by_lease ON shop_jobs (lease_ms);

CREATE TABLE shop_cursors (
  name       TEXT NOT NULL PRIMARY KEY,
  value      TEXT NOT NULL DEFAULT '',
  started_ms BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE shop_checkouts (
  session      TEXT NOT NULL PRIMARY KEY,
  order_id     TEXT NOT NULL,
  open_order   TEXT,
  state        TEXT NOT NULL,
  at_ms        BIGINT NOT NULL,
  price_minor  BIGINT NOT NULL,
  reference    TEXT NOT NULL DEFAULT '',
  amount_minor BIGINT NOT NULL DEFAULT 0,
  currency     TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX shop_checkouts_by_open_order ON shop_checkouts (open_order);
CREATE INDEX shop_checkouts_by_order ON shop_checkouts (order_id);
CREATE INDEX shop_checkouts_by_reference ON shop_checkouts (reference);
CREATE INDEX shop_checkouts_by_state ON shop_checkouts (state, at_ms);

CREATE TABLE shop_sign_ins (
  id         TEXT NOT NULL PRIMARY KEY,
  address    TEXT NOT NULL,
  mailbox    TEXT NOT NULL,
  link       TEXT NOT NULL,
  secrets    TEXT NOT NULL,
  created_ms BIGINT NOT NULL
);
CREATE INDEX shop_sign_ins_by_address ON shop_sign_ins (address);
CREATE INDEX shop_sign_ins_by_mailbox ON shop_sign_ins (mailbox);
CREATE INDEX shop_sign_ins_by_link ON shop_sign_ins (link);
CREATE INDEX shop_sign_ins_by_created ON shop_sign_ins (created_ms);

CREATE TABLE shop_guesses (
  hash     TEXT NOT NULL PRIMARY KEY,
  wrong    INT NOT NULL,
  last_ms  BIGINT NOT NULL
);
CREATE INDEX shop_guesses_by_last ON shop_guesses (last_ms);

CREATE TABLE shop_sign_outs (
  session    TEXT NOT NULL PRIMARY KEY,
  expires_ms BIGINT NOT NULL
);
CREATE INDEX shop_sign_outs_by_expiry ON shop_sign_outs (expires_ms);

INSERT INTO shop_cursors (name) VALUES ('events'), ('sessions'), ('refunds');
