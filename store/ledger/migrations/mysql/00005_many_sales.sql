-- +goose NO TRANSACTION
-- +goose Up

-- MySQL commits each of these statements separately. So every statement is idempotent, and an interrupted migration can
-- run again.
SET lock_wait_timeout = 1;

-- A sale is archived when it is closed, its buyers are in buyer_orders, and its events are in the feed. Any change to
-- the sale clears the flag. Work that covers all sales reads only the rows of the sales that are not archived.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'archived'),
  'DO 0', 'ALTER TABLE sales MODIFY details VARBINARY(16384) NOT NULL DEFAULT '''',
    ADD archived BOOL NOT NULL DEFAULT 0, ADD KEY by_archived (archived)');
PREPARE step FROM @step;
EXECUTE step;

UPDATE sales SET archived = 1 WHERE deleted > 0;

SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'items' AND column_name = 'image_url'),
  'DO 0', 'ALTER TABLE items ADD image_url VARBINARY(1024) NOT NULL DEFAULT '''',
    ADD regular_price_minor BIGINT NOT NULL DEFAULT 0, ADD metadata VARBINARY(8192) NOT NULL DEFAULT ''''');
PREPARE step FROM @step;
EXECUTE step;

-- The column kinds has one bit for each type of event in the entry. It is -1 in older entries, whose types are unknown.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'journal' AND column_name = 'kinds'),
  'DO 0', 'ALTER TABLE journal ADD kinds BIGINT NOT NULL DEFAULT -1');
PREPARE step FROM @step;
EXECUTE step;

-- The fields of the Go type Delivery describe these columns.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'deliveries' AND column_name = 'kinds'),
  'DO 0', 'ALTER TABLE deliveries ADD kinds BIGINT NOT NULL DEFAULT -1, ADD batch_limit INT NOT NULL DEFAULT 0,
    ADD last_error VARBINARY(1024) NOT NULL DEFAULT '''', ADD refused_event VARBINARY(128) NOT NULL DEFAULT '''',
    ADD KEY by_busy_until (busy_until)');
PREPARE step FROM @step;
EXECUTE step;

-- The units that one sale has added to one counter of a limit. The counter's value is the sum over all sales.
CREATE TABLE IF NOT EXISTS limit_counts (
  counter BINARY(16) NOT NULL,
  sale_id INT NOT NULL,
  units   BIGINT NOT NULL,
  PRIMARY KEY (counter, sale_id)
) ENGINE = InnoDB;

-- A transaction locks the row of a series before it reads that series' counters.
CREATE TABLE IF NOT EXISTS series (
  name         VARBINARY(64) NOT NULL PRIMARY KEY,
  identity_key VARBINARY(16) NOT NULL DEFAULT '' -- identifies the secret with which the series' identities are hashed
) ENGINE = InnoDB;

-- The buyers who are blocked in all sales. Erasing a buyer empties the column buyer, but the block stays.
CREATE TABLE IF NOT EXISTS blocked_everywhere (
  id    BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  hash  BINARY(16) NOT NULL,
  buyer VARBINARY(255) NOT NULL,
  UNIQUE KEY by_hash (hash)
) ENGINE = InnoDB;

-- The token gets a new random value whenever blocked_everywhere changes. Doors read the token to detect a change.
CREATE TABLE IF NOT EXISTS block_list_version (
  only_row TINYINT NOT NULL PRIMARY KEY,
  token    VARBINARY(32) NOT NULL DEFAULT ''
) ENGINE = InnoDB;

INSERT INTO block_list_version (only_row) VALUES (1) ON DUPLICATE KEY UPDATE only_row = 1;

-- An index of the orders of closed sales, by buyer. A row whose n is negative stands for a buyer who was blocked in the
-- sale, and has an empty id.
CREATE TABLE IF NOT EXISTS buyer_orders (
  sale_id    INT NOT NULL,
  n          BIGINT NOT NULL,
  buyer_hash BIGINT NOT NULL,
  created_ms BIGINT NOT NULL,
  id         VARBINARY(95) NOT NULL,
  PRIMARY KEY (sale_id, n),
  KEY by_buyer (buyer_hash, created_ms, id)
) ENGINE = InnoDB;

-- What a search needs to know about a closed sale. These rows are much smaller than the rows of the table sales.
CREATE TABLE IF NOT EXISTS sale_search (
  sale_id  INT NOT NULL PRIMARY KEY,
  names    VARBINARY(1024) NOT NULL, -- the slug and the title, in lower case
  metadata VARBINARY(256) NOT NULL   -- a checksum of each entry
) ENGINE = InnoDB;

-- The feed of all sales has a row for each journal entry that contains events. Rows are never deleted.
CREATE TABLE IF NOT EXISTS feed (
  n       BIGINT NOT NULL PRIMARY KEY,
  token   VARBINARY(16) NOT NULL, -- a random value, which reveals a cursor from before a restore
  sale_id INT NOT NULL,
  seq     BIGINT NOT NULL,
  kinds   BIGINT NOT NULL
) ENGINE = InnoDB;

-- All types of events in each block of 1,024 rows of the feed. A reader uses this table to skip blocks.
CREATE TABLE IF NOT EXISTS feed_blocks (
  block BIGINT NOT NULL PRIMARY KEY,
  kinds BIGINT NOT NULL
) ENGINE = InnoDB;

-- A transaction locks this row before it appends to the feed.
CREATE TABLE IF NOT EXISTS feed_lock (
  only_row TINYINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

INSERT INTO feed_lock (only_row) VALUES (1) ON DUPLICATE KEY UPDATE only_row = 1;

-- The column seq is the sale's last journal entry that is in the feed. If a reader has found a damaged entry, the feed's
-- rows up to number void_to are ignored for that entry (damaged_seq) and for the sale's later entries.
CREATE TABLE IF NOT EXISTS feed_cursors (
  sale_id     INT NOT NULL PRIMARY KEY,
  seq         BIGINT NOT NULL,
  damaged_seq BIGINT NOT NULL DEFAULT 0,
  void_to     BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;
