-- +goose NO TRANSACTION
-- +goose Up

-- MySQL commits each statement here by itself, so each is safe to run again.
-- Text that callers choose is VARBINARY, since every text collation equates
-- some strings that differ. Times are in UTC.

CREATE TABLE IF NOT EXISTS installation (
  only_row TINYINT NOT NULL PRIMARY KEY,
  id       VARBINARY(16) NOT NULL
) ENGINE = InnoDB;

INSERT INTO installation (only_row, id) VALUES (1, LOWER(HEX(RANDOM_BYTES(4))))
ON DUPLICATE KEY UPDATE only_row = 1;

CREATE TABLE IF NOT EXISTS sales (
  id               INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  slug             VARBINARY(64) NOT NULL,
  settings         VARBINARY(1024) NOT NULL DEFAULT '',
  rehearsal        BOOL NOT NULL DEFAULT 0,
  closed           BOOL NOT NULL DEFAULT 0,
  delivered        BOOL NOT NULL DEFAULT 0, -- closed, and the webhook has had every event
  seq              BIGINT NOT NULL DEFAULT 0,
  token            VARBINARY(16) NOT NULL DEFAULT '',
  items            INT NOT NULL DEFAULT 0,
  unpaid           BIGINT NOT NULL DEFAULT 0,
  confirmed        BIGINT NOT NULL DEFAULT 0,
  expired          BIGINT NOT NULL DEFAULT 0,
  cancelled        BIGINT NOT NULL DEFAULT 0,
  failed           BIGINT NOT NULL DEFAULT 0,
  confirmed_minor  DECIMAL(36) NOT NULL DEFAULT '0',
  takings_minor    DECIMAL(36) NOT NULL DEFAULT '0',
  refund_due_minor DECIMAL(36) NOT NULL DEFAULT '0',
  refunded_minor   DECIMAL(36) NOT NULL DEFAULT '0',
  UNIQUE KEY by_slug (slug),
  KEY by_closed (closed),
  KEY by_delivered (delivered)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS items (
  sale_id         INT NOT NULL,
  sku             VARBINARY(255) NOT NULL,
  place           INT NOT NULL,
  name            VARBINARY(255) NOT NULL,
  price_minor     BIGINT NOT NULL,
  stock           BIGINT NOT NULL,
  limit_per_buyer BIGINT NOT NULL,
  paused          BOOL NOT NULL,
  unpaid          BIGINT NOT NULL,
  confirmed       BIGINT NOT NULL,
  PRIMARY KEY (sale_id, sku)
) ENGINE = InnoDB;

-- Rows are clustered in the order of recording, so inserts append. by_id is
-- the one index that is written at random, and it also finds a buyer's orders.
CREATE TABLE IF NOT EXISTS orders (
  sale_id     INT NOT NULL,
  n           BIGINT NOT NULL,
  id          VARBINARY(95) NOT NULL,
  buyer       VARBINARY(255) NOT NULL,
  sku         VARBINARY(255) NOT NULL,
  quantity    INT NOT NULL,
  price_minor BIGINT NOT NULL,
  currency    BINARY(3) NOT NULL,
  created_at  DATETIME(6) NOT NULL,
  reason      VARBINARY(32) NOT NULL DEFAULT '',
  status      ENUM('unpaid', 'confirmed', 'expired', 'cancelled', 'failed') NOT NULL,
  version     INT NOT NULL,
  entry       BIGINT NOT NULL, -- of its latest change in the journal
  pay_by      DATETIME(6) NULL,
  payments    MEDIUMBLOB NULL,
  PRIMARY KEY (sale_id, n),
  UNIQUE KEY by_id (id),
  KEY by_deadline (sale_id, status, pay_by)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS failures LIKE orders;

CREATE TABLE IF NOT EXISTS rehearsal_orders LIKE orders;

CREATE TABLE IF NOT EXISTS journal (
  sale_id INT NOT NULL,
  seq     BIGINT NOT NULL,
  token   VARBINARY(16) NOT NULL,
  follows VARBINARY(16) NOT NULL,
  at      DATETIME(6) NOT NULL,
  created INT NOT NULL,  -- orders that it created
  admin   BOOL NOT NULL, -- it belongs in the admin log
  body    MEDIUMBLOB NOT NULL,
  PRIMARY KEY (sale_id, seq),
  KEY by_time (sale_id, at, created),
  KEY by_admin (sale_id, admin, seq)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS payment_references (
  sale_id   INT NOT NULL,
  n         BIGINT NOT NULL,
  reference VARBINARY(255) NOT NULL,
  PRIMARY KEY (sale_id, n, reference),
  KEY by_reference (reference)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS stock_keys (
  sale_id   INT NOT NULL,
  stock_key VARBINARY(255) NOT NULL,
  sku       VARBINARY(255) NOT NULL,
  delta     BIGINT NOT NULL,
  PRIMARY KEY (sale_id, stock_key)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS blocked_buyers (
  sale_id INT NOT NULL,
  buyer   VARBINARY(255) NOT NULL,
  PRIMARY KEY (sale_id, buyer)
) ENGINE = InnoDB;

-- Apart from sales, so that sending webhooks never waits for a sale's lock.
CREATE TABLE IF NOT EXISTS deliveries (
  sale_id    INT NOT NULL PRIMARY KEY,
  seq        BIGINT NOT NULL DEFAULT 0, -- the cursor: an entry, and its changes still to send
  token      VARBINARY(16) NOT NULL DEFAULT '',
  remaining  INT NOT NULL DEFAULT 0,
  attempts   INT NOT NULL DEFAULT 0,    -- failures in a row
  sender     VARBINARY(32) NOT NULL DEFAULT '',
  busy_until DATETIME(6) NULL
) ENGINE = InnoDB;
