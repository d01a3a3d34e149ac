-- +goose NO TRANSACTION
-- +goose Up

-- MySQL commits each statement here by itself, so each is safe to run again.
SET lock_wait_timeout = 1;

-- This waits for the last transactions of format version 2.
UPDATE sales SET delivered = delivered;

-- When a sale next needs a worker: expiry_due_ms by this server's clock, and job_due_ms by Redis's clock. 0 is never.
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

-- Every live sale is due at once, and a worker then computes its real times. So is a deletion that was cut short.
UPDATE sales SET first_deadline_ms = 1, expiry_due_ms = 1 WHERE closed = 0 AND unpaid > 0;
UPDATE sales SET serve_at_ms = 1 WHERE closed = 0 AND waiting > 0;
UPDATE sales SET job_due_ms = 1 WHERE closed = 0 OR deleted = 1;

-- Until when one worker has a sale's due work, by Redis's clock. It is apart from sales, so that taking it waits for
-- no lock.
CREATE TABLE IF NOT EXISTS leases (
  sale_id  INT NOT NULL PRIMARY KEY,
  until_ms BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

INSERT INTO leases (sale_id) SELECT id FROM sales WHERE deleted < 2 ON DUPLICATE KEY UPDATE sale_id = sale_id;

-- A sale that is in order shares the heartbeat in the row with sale_id 0, so that doors write only that one row.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'pulses' AND column_name = 'shared'),
  'DO 0', 'ALTER TABLE pulses ADD shared BOOL NOT NULL DEFAULT 0');
PREPARE step FROM @step;
EXECUTE step;

INSERT INTO pulses (sale_id) VALUES (0) ON DUPLICATE KEY UPDATE sale_id = sale_id;

-- A receipt with a problem could not be read or recorded, and workers pass over it. The doors of format version 2
-- still write receipts during an upgrade, so both columns have defaults.
SET @step = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'receipts' AND column_name = 'problem'),
  'DO 0', 'ALTER TABLE receipts ADD size INT NOT NULL DEFAULT 0,
    ADD problem VARBINARY(1024) NOT NULL DEFAULT ''''');
PREPARE step FROM @step;
EXECUTE step;
