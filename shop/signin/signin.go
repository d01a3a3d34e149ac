// Package signin signs buyers in with a code or a link that is sent by mail, and manages their sessions.
package signin

import (
	"cmp"
	"context"
	"crypto/subtle"
	"strings"

	"doorbuster/internal/batch"
	"doorbuster/internal/timing"
	"doorbuster/shop/door"
	"doorbuster/shop/jobs"
	"doorbuster/shop/mail"
	"doorbuster/shop/storage"
	"doorbuster/shop/theme"
)

const (
	// maxWrongCodes is how many wrong codes may be typed for one address. After that, only the link signs the buyer in,
	// until a day has passed.
	maxWrongCodes = 5
	// maxValidMails is how many unused mails one address may have. A further request sends nothing, but the buyer can
	// use any of the earlier mails.
	maxValidMails = 3
	// maxMailsPerMailbox is how many mails all variants of an address get in an hour.
	maxMailsPerMailbox = 10
)

// Problem is an error that a buyer has to know about. Its value is the name of the message in the theme's words.
type Problem string

func (p Problem) Error() string { return string(p) }

const (
	BadAddress    Problem = "sign_in_bad_address"
	BadProof      Problem = "sign_in_bad_proof"
	TooManyMails  Problem = "sign_in_too_many"
	TooBusy       Problem = "sign_in_busy"
	NoLongerValid Problem = "sign_in_expired"
	WrongCode     Problem = "code_wrong"
	CodesDisabled Problem = "code_disabled"
)

// Config contains the dependencies and settings of a [Desk].
type Config struct {
	Secret   string
	MailRate float64
	Runner   *jobs.Runner
	Door     *door.Client
	Sender   *mail.Sender
	Theme    *theme.Theme
}

// Desk signs buyers in and out.
type Desk struct {
	Config
	keys     keys
	tables   storage.Tables
	signOuts *batch.Batcher[string, bool]
}

// New returns a desk, and makes the runner send the desk's mails.
func New(c Config) *Desk {
	d := &Desk{Config: c, keys: newKeys(c.Secret), tables: c.Runner.Tables}
	d.signOuts = batch.New(batch.Limits{Size: 1000, Waiting: 64, Timeout: timing.Request}, d.findSignOuts)
	mailKind().Handle(c.Runner, d.sendMail)
	return d
}

// Close waits for the work in progress.
func (d *Desk) Close() { d.signOuts.Wait() }

// Attempt is a sign-in whose code and link are still valid.
type Attempt struct {
	Address string
	Next    string // the path that the buyer goes to afterwards
	code    string
	token   string
	row     storage.SignIn
}

func (d *Desk) open(row storage.SignIn, err error) (Attempt, error) {
	parts := unseal(d.keys.secrets, row.Secrets)
	if err != nil || !row.IsValid() || len(parts) != 4 {
		return Attempt{}, cmp.Or(err, error(NoLongerValid))
	}
	return Attempt{Address: parts[0], Next: parts[1], code: parts[2], token: parts[3], row: row}, nil
}

// Attempt returns the sign-in with the given ID.
func (d *Desk) Attempt(ctx context.Context, id string) (Attempt, error) {
	return d.open(d.tables.SignIn(ctx, id))
}

// AttemptOfLink returns the sign-in that a link's token belongs to. It does not use the link up.
func (d *Desk) AttemptOfLink(ctx context.Context, token string) (Attempt, error) {
	return d.open(d.tables.SignInOfLink(ctx, d.keys.hash("link", token)))
}

// UseLink checks a link's token, and makes all codes and links of the address invalid.
func (d *Desk) UseLink(ctx context.Context, token string) (Attempt, error) {
	a, err := d.AttemptOfLink(ctx, token)
	if err != nil {
		return a, err
	}
	return a, d.use(ctx, a, func(storage.Tables) (Problem, error) { return "", nil })
}

// UseCode checks a code that the buyer has typed for a sign-in, and then makes all codes and links of the address
// invalid. The code from any valid mail to the same address is right, because mails can arrive in any sequence.
func (d *Desk) UseCode(ctx context.Context, a Attempt, typed string) error {
	code := strings.Join(strings.FieldsFunc(typed, func(r rune) bool { return r < '0' || r > '9' }), "")
	if len(code) != len(a.code) {
		return WrongCode
	}
	return d.use(ctx, a, func(tx storage.Tables) (Problem, error) {
		if wrong, err := tx.WrongGuesses(ctx, a.row.Address); err != nil || wrong >= maxWrongCodes {
			return CodesDisabled, err
		}
		rows, err := tx.SignInsOfAddress(ctx, a.row.Address)
		for _, row := range rows {
			other, invalid := d.open(row, nil)
			if invalid == nil && subtle.ConstantTimeCompare([]byte(other.code), []byte(code)) == 1 {
				return "", nil
			}
		}
		return WrongCode, cmp.Or(err, tx.CountWrongGuess(ctx, a.row.Address))
	})
}

// The method "use" ends all sign-ins of the attempt's address, unless the function "check" returns a problem. The
// address is locked meanwhile, so concurrent requests can neither use a code twice nor make extra guesses.
func (d *Desk) use(ctx context.Context, a Attempt, check func(storage.Tables) (Problem, error)) error {
	var problem Problem
	err := d.tables.InTransaction(ctx, func(tx storage.Tables) (err error) {
		if err := tx.Lock(ctx, a.row.Address); err != nil {
			return err
		}
		if _, err := d.open(tx.SignIn(ctx, a.row.ID)); err != nil {
			return err
		}
		if problem, err = check(tx); problem != "" || err != nil {
			return err
		}
		return tx.UseSignIns(ctx, a.row.Address)
	})
	if err == nil && problem != "" {
		return problem
	}
	return err
}
