-- +goose NO TRANSACTION
-- +goose Up

-- This migration changes nothing. Its row in doorbuster_migrations is what stops the processes of format version 2,
-- because each of their transactions reads that table under the sale's lock.
--
-- A backup, or someone's open transaction, would hold up the next migration. These statements fail while there is
-- one. The new process then tries again, and the old processes go on selling meanwhile.
SET lock_wait_timeout = 1;
ALTER TABLE sales ALTER COLUMN closed SET DEFAULT 0;
ALTER TABLE pulses ALTER COLUMN at_ms SET DEFAULT 0;
ALTER TABLE receipts ALTER COLUMN orders DROP DEFAULT;
