package storage

import (
	"context"
	"strings"
	"time"
)

// Tidy deletes the rows that are no longer needed, and removes the address from each expired sign-in.
func (t Tables) Tidy(ctx context.Context) error {
	for _, old := range []struct {
		table, key, where string
		age               time.Duration
	}{
		{"shop_sign_ins", "id", "created_ms < ?", MailboxPeriod},
		{"shop_guesses", "hash", "last_ms < ?", GuessPeriod},
		{"shop_sign_outs", "session", "expires_ms < ?", 0},
		{"shop_checkouts", "session", "state = 'closed' AND at_ms < ?", finishedLifetime},
		{"shop_jobs", "id", "state IN ('done', 'failed') AND queue IN ('" + strings.Join(Queues(), "', '") +
			"') AND due_ms < ?", finishedLifetime},
	} {
		for more := true; more; {
			before := FromNow(-old.age)
			query := `SELECT ` + old.key + ` FROM ` + old.table + ` WHERE ` + old.where + ` LIMIT 1000`
			keys, err := list[string](ctx, t, "finding old rows", query, arguments{before})
			if more = len(keys) > 0; more {
				statement := `DELETE FROM ` + old.table + ` WHERE ` + old.key + ` IN (?) AND ` + old.where
				err = t.run(ctx, "deleting old rows", statement, arguments{keys, before})
			}
			if err != nil {
				return err
			}
		}
	}
	const forget = `UPDATE shop_sign_ins SET secrets = '' WHERE created_ms < ? AND secrets <> ''`
	return t.run(ctx, "clearing expired sign-ins", forget, arguments{FromNow(-SignInLifetime)})
}
