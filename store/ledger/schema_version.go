package ledger

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
)

// schemaVersion is the number of the last migration in this release.
const schemaVersion = 5

const (
	versionTable  = "doorbuster_migrations"
	selectVersion = `SELECT MAX(version_id) FROM ` + versionTable
)

// checkVersion returns an error if a newer release of Doorbuster has migrated the schema.
func (l *Reader) checkVersion(version int64) error {
	if version <= schemaVersion {
		return nil
	}
	l.OnLaterVersion()
	return fmt.Errorf("the database schema is at version %d, but this release supports only version %d: %w",
		version, schemaVersion, codec.ErrLaterVersion)
}

// readAndCheckVersion checks the schema version with a separate query. Code that reads a sale's row does not need to
// call this method, because [Reader.selectSales] checks the version too.
func (l *Reader) readAndCheckVersion(ctx context.Context, q sqlx.QueryerContext) error {
	var version int64
	if err := sqlx.GetContext(ctx, q, &version, selectVersion); err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	return l.checkVersion(version)
}

// explainByVersion checks whether an "unknown table" or "unknown column" error comes from a schema migration by a newer
// release. If so, explainByVersion returns an error with that explanation. Otherwise it returns the argument "failure"
// unchanged.
func (l *Reader) explainByVersion(ctx context.Context, q sqlx.QueryerContext, failure error) error {
	if !hasErrorNumber(failure, unknownColumn, unknownTable) {
		return failure
	}
	if err := l.readAndCheckVersion(ctx, q); err != nil {
		return err
	}
	return failure
}

// OldGates returns the sales that may still have a gate in format version 1, left in Redis from before an upgrade.
func (l *Reader) OldGates(ctx context.Context) (slugs []string, err error) {
	if err := l.db.SelectContext(ctx, &slugs, `SELECT slug FROM old_gates`); err != nil {
		return nil, fmt.Errorf("listing gates in format version 1: %w", err)
	}
	return slugs, nil
}

// ForgetOldGate removes the sale from the list that [Reader.OldGates] returns. An old gate is a gate that an earlier
// release left in Redis, in format version 1. Call ForgetOldGate when the sale's old gate has no more accepted orders
// that are waiting to be recorded.
func (l *Ledger) ForgetOldGate(ctx context.Context, slug string) error {
	if _, err := l.db.ExecContext(ctx, `DELETE FROM old_gates WHERE slug = ?`, slug); err != nil {
		return fmt.Errorf("removing %s from the old_gates table: %w", slug, err)
	}
	return nil
}
