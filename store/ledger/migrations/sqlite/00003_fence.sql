-- +goose Up

-- The embedded mode's copy of the MySQL migration, which has the comments.

SELECT 1;
