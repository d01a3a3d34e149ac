-- +goose NO TRANSACTION
-- +goose Up
-- MySQL commits each of these statements separately. So every statement is idempotent, and an interrupted migration can
-- run again. All times are Unix milliseconds. The Go types in the package shop/storage describe the columns.

CREATE TABLE IF NOT EXISTS shop_jobs (
  id       VARBINARY(512) NOT NULL PRIMARY KEY,
  kind     VARBINARY(32) NOT NULL,
  queue    VARBINARY(32) NOT NULL,
  payload  VARBINARY(2048) NOT NULL,
  state    VARBINARY(8) NOT NULL,
  round    VARBINARY(32) NOT NULL,
  since_ms BIGINT NOT NULL,
  due_ms   BIGINT NOT NULL,
  lease_ms BIGINT NOT NULL DEFAULT 0,
  problem  VARBINARY(1024) NOT NULL DEFAULT '',
  KEY by_state (state, queue, due_ms),
  KEY by_lease (lease_ms)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS shop_cursors (
  name       VARBINARY(32) NOT NULL PRIMARY KEY,
  value      VARBINARY(255) NOT NULL DEFAULT '',
  started_ms BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;
INSERT INTO shop_cursors (name) VALUES ('events'), ('sessions'), ('refunds') ON DUPLICATE KEY UPDATE name = name;

CREATE TABLE IF NOT EXISTS shop_checkouts (
  session      VARBINARY(255) NOT NULL PRIMARY KEY,
  order_id     VARBINARY(95) NOT NULL,
  open_order   VARBINARY(95), -- the order's ID while buyers are sent to this checkout, so an order has only one of them
  state        VARBINARY(8) NOT NULL,
  at_ms        BIGINT NOT NULL,
  price_minor  BIGINT NOT NULL,
  reference    VARBINARY(255) NOT NULL DEFAULT '',
  amount_minor BIGINT NOT NULL DEFAULT 0,
  currency     VARBINARY(3) NOT NULL DEFAULT '',
  UNIQUE KEY by_open_order (open_order),
  KEY by_order (order_id),
  KEY by_reference (reference),
  KEY by_state (state, at_ms)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS shop_sign_ins (
  id         VARBINARY(32) NOT NULL PRIMARY KEY,
  address    VARBINARY(32) NOT NULL,
  mailbox    VARBINARY(32) NOT NULL,
  link       VARBINARY(32) NOT NULL,
  secrets    VARBINARY(2048) NOT NULL,
  created_ms BIGINT NOT NULL,
  KEY by_address (address),
  KEY by_mailbox (mailbox),
  KEY by_link (link),
  KEY by_created (created_ms)
) ENGINE = InnoDB;

-- A transaction locks the row of a mailbox or an address before it counts mails or guesses.
CREATE TABLE IF NOT EXISTS shop_guesses (
  hash     VARBINARY(32) NOT NULL PRIMARY KEY,
  wrong    INT NOT NULL,
  last_ms  BIGINT NOT NULL,
  KEY by_last (last_ms)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS shop_sign_outs (
  session    VARBINARY(32) NOT NULL PRIMARY KEY,
  expires_ms BIGINT NOT NULL,
  KEY by_expiry (expires_ms)
) ENGINE = InnoDB;
