-- +goose NO TRANSACTION
-- +goose Up

-- MySQL commits each of these statements separately. So every statement is idempotent, and an interrupted migration can
-- run again.
SET lock_wait_timeout = 1;

-- This statement changes nothing. It locks every sale's row, and so waits until the processes of the previous release
-- (format version 2) have finished their last transactions.
UPDATE sales SET delivered = delivered;

-- The columns expiry_due_ms and job_due_ms store when a sale next needs a worker, or 0 for never. expiry_due_ms uses
-- the clock of MySQL, and job_due_ms uses the clock of Redis.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'job_due_ms'),
  'DO 0', 'ALTER TABLE sales
    ADD first_deadline_ms BIGINT NOT NULL DEFAULT 0,
    ADD serve_at_ms BIGINT NOT NULL DEFAULT 0,
    ADD expiry_due_ms BIGINT NOT NULL DEFAULT 0,
    ADD job_due_ms BIGINT NOT NULL DEFAULT 0,
    ADD KEY by_expiry_due (expiry_due_ms),
    ADD KEY by_job_due (job_due_ms)');
PREPARE step FROM @step;
EXECUTE step;

-- Make every live sale due at once, so that a worker computes the sale's real due times. Sales whose deletion was
-- interrupted also become due at once.
UPDATE sales SET first_deadline_ms = 1, expiry_due_ms = 1 WHERE closed = 0 AND unpaid > 0;
UPDATE sales SET serve_at_ms = 1 WHERE closed = 0 AND waiting > 0;
UPDATE sales SET job_due_ms = 1 WHERE closed = 0 OR deleted = 1;

-- A lease gives one worker a sale's scheduled work until the time until_ms, on the clock of Redis. Leases have their
-- own table, so that taking a lease does not wait for the lock on the sale's row.
CREATE TABLE IF NOT EXISTS leases (
  sale_id  INT NOT NULL PRIMARY KEY,
  until_ms BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

INSERT INTO leases (sale_id) SELECT id FROM sales WHERE deleted < 2 ON DUPLICATE KEY UPDATE sale_id = sale_id;

-- The table pulses stores heartbeats. All healthy sales share the heartbeat in the row with sale_id 0, so that doors
-- need to update only that row.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'pulses' AND column_name = 'shared'),
  'DO 0', 'ALTER TABLE pulses ADD shared BOOL NOT NULL DEFAULT 0');
PREPARE step FROM @step;
EXECUTE step;

INSERT INTO pulses (sale_id) VALUES (0) ON DUPLICATE KEY UPDATE sale_id = sale_id;

-- The column problem says why a receipt could not be decoded or recorded. Workers skip a receipt while it has a
-- problem. Both new columns have defaults, because doors of the previous release still write receipts during an
-- upgrade.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'receipts' AND column_name = 'problem'),
  'DO 0', 'ALTER TABLE receipts ADD size INT NOT NULL DEFAULT 0,
    ADD problem VARBINARY(1024) NOT NULL DEFAULT ''''');
PREPARE step FROM @step;
EXECUTE step;
