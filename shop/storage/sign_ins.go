package storage

import (
	"context"
	"time"
)

const (
	// SignInLifetime is how long the code and the link of a sign-in are valid.
	SignInLifetime = 30 * time.Minute
	// MailboxPeriod is how long a sign-in counts towards the limit of its mailbox.
	MailboxPeriod = time.Hour
	// GuessPeriod is how long the wrong codes of an address are remembered after the last one.
	GuessPeriod = 24 * time.Hour
)

// SignIn is one request to sign in.
type SignIn struct {
	ID string
	// These are keyed hashes of the address, of the mailbox that the address belongs to, and of the link's token.
	Address, Mailbox, Link string
	// Secrets contains the encrypted address, code and token. It is empty once the sign-in has been used or has
	// expired.
	Secrets string
	Created Millis `db:"created_ms"`
}

// IsValid reports whether the sign-in's code and link can still be used.
func (s SignIn) IsValid() bool { return s.Secrets != "" && s.Created.Age() < SignInLifetime }

// AddSignIn stores a new sign-in.
func (t Tables) AddSignIn(ctx context.Context, s SignIn) error {
	const insert = `INSERT INTO shop_sign_ins (id, address, mailbox, link, secrets, created_ms)
		VALUES (?, ?, ?, ?, ?, ?)`
	return t.run(ctx, "storing a sign-in", insert, arguments{s.ID, s.Address, s.Mailbox, s.Link, s.Secrets, s.Created})
}

// SignIn returns the sign-in with the given ID, or the zero SignIn.
func (t Tables) SignIn(ctx context.Context, id string) (SignIn, error) {
	return first[SignIn](ctx, t, "reading a sign-in", `SELECT * FROM shop_sign_ins WHERE id = ?`, arguments{id})
}

// SignInOfLink returns the sign-in that has the given hash of a link's token, or the zero SignIn.
func (t Tables) SignInOfLink(ctx context.Context, link string) (SignIn, error) {
	return first[SignIn](ctx, t, "reading a sign-in", `SELECT * FROM shop_sign_ins WHERE link = ?`, arguments{link})
}

// SignInsOfAddress returns the sign-ins that count towards an address's limit, newest first.
func (t Tables) SignInsOfAddress(ctx context.Context, address string) ([]SignIn, error) {
	const query = `SELECT * FROM shop_sign_ins WHERE address = ? AND created_ms > ? ORDER BY created_ms DESC`
	return list[SignIn](ctx, t, "listing sign-ins", query, arguments{address, FromNow(-MailboxPeriod)})
}

// CountSignIns returns how many sign-ins count towards a mailbox's limit. It stops counting at the given limit.
func (t Tables) CountSignIns(ctx context.Context, mailbox string, limit int) (int, error) {
	const query = `SELECT COUNT(*) FROM (SELECT 1 FROM shop_sign_ins WHERE mailbox = ? AND created_ms > ? LIMIT ?) s`
	return first[int](ctx, t, "counting sign-ins", query, arguments{mailbox, FromNow(-MailboxPeriod), limit})
}

// UseSignIns makes all codes and links of an address invalid.
func (t Tables) UseSignIns(ctx context.Context, address string) error {
	const update = `UPDATE shop_sign_ins SET secrets = '' WHERE address = ?`
	return t.run(ctx, "using a sign-in", update, arguments{address})
}

// Lock takes a lock on the hash of a mailbox or an address, until the end of the transaction.
func (t Tables) Lock(ctx context.Context, hash string) error {
	const insert = `INSERT INTO shop_guesses (hash, wrong, last_ms) VALUES (?, 0, ?)`
	return t.run(ctx, "locking a mailbox", insert+t.onDuplicate+`wrong = wrong`, arguments{hash, FromNow(0)})
}

// WrongGuesses returns how many wrong codes were typed for an address.
func (t Tables) WrongGuesses(ctx context.Context, address string) (int, error) {
	return first[int](ctx, t, "counting guesses", `SELECT wrong FROM shop_guesses WHERE hash = ?`, arguments{address})
}

// CountWrongGuess counts a wrong code. Call [Tables.Lock] for the address first.
func (t Tables) CountWrongGuess(ctx context.Context, address string) error {
	const update = `UPDATE shop_guesses SET wrong = wrong + 1, last_ms = ? WHERE hash = ?`
	return t.run(ctx, "counting a guess", update, arguments{FromNow(0), address})
}

// SignOut revokes a session. The row is kept until the session would have expired.
func (t Tables) SignOut(ctx context.Context, session string, expires Millis) error {
	const insert = `INSERT INTO shop_sign_outs (session, expires_ms) VALUES (?, ?)`
	return t.run(ctx, "revoking a session", insert+t.onDuplicate+`session = session`, arguments{session, expires})
}

// SignedOutAmong returns each of the given sessions that has been revoked.
func (t Tables) SignedOutAmong(ctx context.Context, sessions []string) ([]string, error) {
	const query = `SELECT session FROM shop_sign_outs WHERE session IN (?)`
	return list[string](ctx, t, "checking sessions", query, arguments{sessions})
}
