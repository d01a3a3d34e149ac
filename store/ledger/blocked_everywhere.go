package ledger

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// MaxBlockedEverywhere limits the number of buyers who are blocked in all sales. Every door keeps this list in memory.
const MaxBlockedEverywhere = 100_000

func hashColumn(buyer string) []byte {
	hash := sale.HashBuyer(buyer)
	return hash[:]
}

// BlockEverywhere adds a buyer to the list of the buyers who are blocked in all sales, or removes the buyer from it.
func (l *Ledger) BlockEverywhere(ctx context.Context, buyer string, blocked bool) error {
	return l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		// This statement also takes a lock, so that only one transaction at a time changes the list.
		if _, err := tx.ExecContext(ctx, `UPDATE block_list_version SET token = ?`, rand.Text()); err != nil {
			return fmt.Errorf("changing the list of blocked buyers: %w", err)
		}
		if _, err := tx.ExecContext(
			ctx,
			`DELETE FROM blocked_everywhere WHERE hash = ?`,
			hashColumn(buyer),
		); err != nil ||
			!blocked {
			return err
		}
		var others int
		if err := tx.GetContext(ctx, &others, `SELECT COUNT(*) FROM blocked_everywhere`); err != nil {
			return err
		}
		if others >= MaxBlockedEverywhere {
			const detail = "%d buyers are already blocked in all sales, which is the maximum"
			return sale.Errorf(sale.InvalidRequest, detail, others)
		}
		_, err := tx.ExecContext(
			ctx,
			`INSERT INTO blocked_everywhere (hash, buyer) VALUES (?, ?)`,
			hashColumn(buyer),
			buyer,
		)
		return err
	})
}

// EraseBlockedBuyer removes a buyer's ID from the list of the buyers who are blocked in all sales. The hash of the ID
// stays, so that a buyer cannot end a block by asking for an erasure.
func (l *Ledger) EraseBlockedBuyer(ctx context.Context, buyer string) error {
	_, err := l.db.ExecContext(ctx, `UPDATE blocked_everywhere SET buyer = '' WHERE hash = ?`, hashColumn(buyer))
	return err
}

// blockedAmong returns the set of the given buyers who are blocked in all sales.
func blockedAmong(ctx context.Context, q sqlx.QueryerContext, buyers []string) (map[string]bool, error) {
	byHash := make(map[string]string, len(buyers))
	args := make(arguments, len(buyers))
	for i, buyer := range buyers {
		hash := hashColumn(buyer)
		byHash[string(hash)] = buyer
		args[i] = hash
	}
	var found []string
	query := `SELECT hash FROM blocked_everywhere WHERE hash IN ` + placeholders(len(args))
	err := sqlx.SelectContext(ctx, q, &found, query, args...)

	blocked := map[string]bool{}
	for _, hash := range found {
		blocked[byHash[hash]] = true
	}
	return blocked, err
}

// BlockedEverywhere returns one page of the buyers who are blocked in all sales, with the oldest block first. Erased
// buyers are left out. The result "next" is the cursor for the next page, or "" at the end of the list.
func (l *Reader) BlockedEverywhere(
	ctx context.Context, after string, limit int,
) (buyers []string, next string, err error) {
	const list = "blocked"
	at, err := sale.ParseListCursor(list, after, sale.ListCursor{})
	if err != nil {
		return nil, "", err
	}
	var rows []struct {
		ID    int64
		Buyer string
	}
	const query = `SELECT id, buyer FROM blocked_everywhere WHERE id > ? AND buyer <> '' ORDER BY id LIMIT ?`
	if err := l.reads.SelectContext(ctx, &rows, query, at.Number, limit+1); err != nil {
		return nil, "", fmt.Errorf("listing blocked buyers: %w", err)
	}
	if len(rows) > limit {
		rows = rows[:limit]
		next = sale.ListCursor{Number: rows[limit-1].ID}.Encode(list)
	}
	buyers = make([]string, len(rows))
	for i, row := range rows {
		buyers[i] = row.Buyer
	}
	return buyers, next, nil
}

// BlockList is a copy of the list of the buyers who are blocked in all sales. A BlockList never changes.
type BlockList struct {
	version string
	hashes  map[sale.BuyerHash]struct{}
}

// Contains reports whether the buyer is on the list.
func (b *BlockList) Contains(buyer string) bool {
	if len(b.hashes) == 0 {
		return false
	}
	_, found := b.hashes[sale.HashBuyer(buyer)]
	return found
}

// BlockList returns the current list. If the list has not changed since "known" was read, the result is "known".
func (l *Reader) BlockList(ctx context.Context, known *BlockList) (*BlockList, error) {
	current := &BlockList{hashes: map[sale.BuyerHash]struct{}{}}
	if err := l.db.GetContext(ctx, &current.version, `SELECT token FROM block_list_version`); err != nil {
		return nil, fmt.Errorf("reading the version of the list of blocked buyers: %w", err)
	}
	if current.version == known.version {
		return known, nil
	}
	var hashes [][]byte
	if err := l.db.SelectContext(ctx, &hashes, `SELECT hash FROM blocked_everywhere`); err != nil {
		return nil, fmt.Errorf("reading the list of blocked buyers: %w", err)
	}
	for _, hash := range hashes {
		current.hashes[sale.BuyerHash(hash)] = struct{}{}
	}
	return current, nil
}
