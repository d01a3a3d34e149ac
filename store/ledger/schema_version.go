package ledger

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
)

// schemaVersion is the number of the last migration that this release has.
const schemaVersion = 4

const (
	versionTable  = "doorbuster_migrations"
	selectVersion = `SELECT MAX(version_id) FROM ` + versionTable
)

// checkVersion refuses a schema that a later release has migrated.
func (l *Reader) checkVersion(version int64) error {
	if version <= schemaVersion {
		return nil
	}
	l.OnLaterVersion()
	return fmt.Errorf("the schema is at version %d, not %d: %w", version, schemaVersion, codec.ErrLaterVersion)
}

// readAndCheckVersion is for when there is no sale's row to read the version with.
func (l *Reader) readAndCheckVersion(ctx context.Context, q sqlx.QueryerContext) error {
	var version int64
	if err := sqlx.GetContext(ctx, q, &version, selectVersion); err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	return l.checkVersion(version)
}

// explainByVersion returns the true cause of a query's error if a later release has changed what the query
// names, and otherwise that error.
func (l *Reader) explainByVersion(ctx context.Context, q sqlx.QueryerContext, failure error) error {
	if !hasErrorNumber(failure, unknownColumn, unknownTable) {
		return failure
	}
	if err := l.readAndCheckVersion(ctx, q); err != nil {
		return err
	}
	return failure
}

// OldGates returns the sales that may have a gate of version 1.
func (l *Reader) OldGates(ctx context.Context) (slugs []string, err error) {
	if err := l.db.SelectContext(ctx, &slugs, `SELECT slug FROM old_gates`); err != nil {
		return nil, fmt.Errorf("listing gates of version 1: %w", err)
	}
	return slugs, nil
}

// ForgetOldGate notes that a sale's gate of version 1 holds nothing any more.
func (l *Ledger) ForgetOldGate(ctx context.Context, slug string) error {
	if _, err := l.db.ExecContext(ctx, `DELETE FROM old_gates WHERE slug = ?`, slug); err != nil {
		return fmt.Errorf("forgetting the old gate of %s: %w", slug, err)
	}
	return nil
}
