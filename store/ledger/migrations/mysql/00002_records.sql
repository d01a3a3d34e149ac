-- +goose NO TRANSACTION
-- +goose Up

-- MySQL commits each statement here by itself, so each is safe to run again. It has no IF EXISTS for
-- columns, hence the prepared statements. No table of orders is copied: their records are read as they are.

-- Someone's open transaction on a table, or a backup, would hold up its ALTER and with that the table. These
-- change nothing, and fail while there is one: the process tries again, and version 1 sells on meanwhile.
SET lock_wait_timeout = 1;
ALTER TABLE orders ALTER COLUMN reason SET DEFAULT '';
ALTER TABLE failures ALTER COLUMN reason SET DEFAULT '';
ALTER TABLE rehearsal_orders ALTER COLUMN reason SET DEFAULT '';

-- This is the first change, since it fences off the processes of version 1. Each of their transactions
-- begins by reading this column, and they take the error for one that will pass.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'settings'),
  'ALTER TABLE sales CHANGE settings details VARBINARY(8192) NOT NULL DEFAULT '''',
    ADD partial_minor DECIMAL(36) NOT NULL DEFAULT 0,
    ADD discount_minor DECIMAL(36) NOT NULL DEFAULT 0,
    ADD pools INT NOT NULL DEFAULT 0,
    ADD waiting BIGINT NOT NULL DEFAULT 0,
    ADD draw VARBINARY(1024) NULL,
    ADD deleted TINYINT NOT NULL DEFAULT 0,
    ADD unpaid_since_ms BIGINT NOT NULL DEFAULT 0', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;

-- An order's details are all of it that has no column of its own.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'payments'),
  'ALTER TABLE orders RENAME COLUMN payments TO details', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'failures' AND column_name = 'payments'),
  'ALTER TABLE failures RENAME COLUMN payments TO details', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'rehearsal_orders' AND column_name = 'payments'),
  'ALTER TABLE rehearsal_orders RENAME COLUMN payments TO details', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;

-- An order of several lines has them in basket, and no sku. Both columns are JSON, for the shop's own queries.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'basket'),
  'DO 0', 'ALTER TABLE orders ADD basket BLOB NULL, ADD metadata BLOB NULL');
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'failures' AND column_name = 'basket'),
  'DO 0', 'ALTER TABLE failures ADD basket BLOB NULL, ADD metadata BLOB NULL');
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'rehearsal_orders' AND column_name = 'basket'),
  'DO 0', 'ALTER TABLE rehearsal_orders ADD basket BLOB NULL, ADD metadata BLOB NULL');
PREPARE step FROM @step;
EXECUTE step;

-- An item's pools have tabs between their names.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'items' AND column_name = 'pools'),
  'DO 0', 'ALTER TABLE items ADD pools VARBINARY(1280) NOT NULL DEFAULT '''', ADD ordered BOOL NOT NULL DEFAULT 0,
    ADD waiting BIGINT NOT NULL DEFAULT 0');
PREPARE step FROM @step;
EXECUTE step;

-- The items of a closed sale cannot be changed, so it does not matter there which have had an order.
UPDATE items SET ordered = 1 WHERE unpaid + confirmed > 0;
UPDATE items JOIN (
  SELECT sale_id, sku FROM sales JOIN orders ON sale_id = sales.id AND status IN ('expired', 'cancelled') WHERE closed = 0
  UNION SELECT sale_id, sku FROM sales JOIN failures ON sale_id = sales.id WHERE closed = 0
  UNION SELECT sale_id, sku FROM rehearsal_orders
) AS ended USING (sale_id, sku) SET ordered = 1;

SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'stock_keys' AND column_name = 'pool'),
  'DO 0', 'ALTER TABLE stock_keys ADD pool VARBINARY(255) NOT NULL DEFAULT ''''');
PREPARE step FROM @step;
EXECUTE step;

CREATE TABLE IF NOT EXISTS pools (
  sale_id   INT NOT NULL,
  name      VARBINARY(255) NOT NULL,
  place     INT NOT NULL,
  stock     BIGINT NOT NULL,
  unpaid    BIGINT NOT NULL,
  confirmed BIGINT NOT NULL,
  waiting   BIGINT NOT NULL,
  PRIMARY KEY (sale_id, name)
) ENGINE = InnoDB;

-- Orders that wait, apart from orders: the shop reads that, and no other order should pay for the index by_turn.
-- A row moves on when its order stops waiting. The columns after metadata repeat a part of its details.
CREATE TABLE IF NOT EXISTS waiting_orders (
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
  status      ENUM('waiting') NOT NULL,
  version     INT NOT NULL,
  entry       BIGINT NOT NULL,
  pay_by      DATETIME(6) NULL,
  details     MEDIUMBLOB NULL,
  basket      BLOB NULL,
  metadata    BLOB NULL,
  shape       VARBINARY(20) NOT NULL, -- of its group; empty while its buyer is blocked
  place       INT NOT NULL,
  joined      BIGINT NOT NULL,
  lot         VARBINARY(32) NOT NULL,
  chances     TINYINT NOT NULL,
  refused     BOOL NOT NULL,
  PRIMARY KEY (sale_id, n),
  UNIQUE KEY by_id (id),
  KEY by_turn (sale_id, shape, place, joined)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS waiting_groups (
  sale_id      INT NOT NULL,
  shape        VARBINARY(20) NOT NULL,
  wanted       BLOB NOT NULL,
  orders       BIGINT NOT NULL,
  first_place  INT NOT NULL,
  first_joined BIGINT NOT NULL,
  PRIMARY KEY (sale_id, shape)
) ENGINE = InnoDB;

-- Whoever reads a secret here before its draw can foresee the places of any list.
CREATE TABLE IF NOT EXISTS draw_keys (
  sale_id INT NOT NULL PRIMARY KEY,
  secret  BINARY(32) NOT NULL,
  lot_key BINARY(32) NOT NULL
) ENGINE = InnoDB;

-- A list is stored before it is sealed, so a sale may have others for a while.
CREATE TABLE IF NOT EXISTS draw_lists (
  sale_id INT NOT NULL,
  hash    VARBINARY(64) NOT NULL,
  part    INT NOT NULL,
  body    MEDIUMBLOB NOT NULL,
  PRIMARY KEY (sale_id, hash, part)
) ENGINE = InnoDB;

-- An entry with no event in it, such as those that give a draw's places.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'journal' AND column_name = 'silent'),
  'DO 0', 'ALTER TABLE journal ADD silent BOOL NOT NULL DEFAULT 0');
PREPARE step FROM @step;
EXECUTE step;

-- How many events the webhook's request in hand has, so that a retry is the same request.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'deliveries' AND column_name = 'sending'),
  'DO 0', 'ALTER TABLE deliveries ADD sending INT NOT NULL DEFAULT 0');
PREPARE step FROM @step;
EXECUTE step;

-- What doors have found of each sale's outages. Apart from sales, so that writing it waits for no lock.
CREATE TABLE IF NOT EXISTS pulses (
  sale_id       INT NOT NULL PRIMARY KEY,
  at_ms         BIGINT NOT NULL DEFAULT 0,
  held_until_ms BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

-- The upgrade is an outage, which begins about now.
INSERT INTO pulses (sale_id, at_ms)
SELECT id, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000 FROM sales
ON DUPLICATE KEY UPDATE sale_id = sale_id;

-- Orders that a door has accepted, until they are recorded. Ids grow with the time, so rows are appended.
CREATE TABLE IF NOT EXISTS receipts (
  slug       VARBINARY(64) NOT NULL,
  id         VARBINARY(36) NOT NULL,
  written_ms BIGINT NOT NULL, -- by this server's clock
  orders     INT NOT NULL,
  body       MEDIUMBLOB NOT NULL,
  PRIMARY KEY (slug, id)
) ENGINE = InnoDB;

-- Sales that may have a gate of version 1, until a process has shut it and recorded its reservations.
CREATE TABLE IF NOT EXISTS old_gates (
  slug VARBINARY(64) NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

REPLACE INTO old_gates (slug) SELECT slug FROM sales;
