-- +goose Up

-- This is the SQLite version of mysql/00004_schedule.sql. The comments in that file explain the changes.

ALTER TABLE sales ADD first_deadline_ms BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sales ADD serve_at_ms BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sales ADD expiry_due_ms BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sales ADD job_due_ms BIGINT NOT NULL DEFAULT 0;
CREATE INDEX sales_by_expiry_due ON sales (expiry_due_ms);
CREATE INDEX sales_by_job_due ON sales (job_due_ms);

CREATE TABLE leases (
  sale_id INT NOT NULL PRIMARY KEY,
  until_ms BIGINT NOT NULL DEFAULT 0
);

ALTER TABLE pulses ADD shared BOOL NOT NULL DEFAULT 0;
INSERT INTO pulses (sale_id) VALUES (0);

ALTER TABLE receipts ADD size INT NOT NULL DEFAULT 0;
ALTER TABLE receipts ADD problem TEXT NOT NULL DEFAULT '';
