package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/altcha-org/altcha-lib-go"
	"github.com/go-json-experiment/json"

	"doorbuster/shop/mail"
	"doorbuster/shop/storage"
)

const (
	// On average, a browser must try half of these numbers to solve a challenge. That takes a phone about a second.
	challengeNumbers = 50_000
	// A solution must expire before the shop forgets that the solution was used.
	challengeLifetime = storage.MailboxPeriod / 2
	// maxBacklog limits the waiting mails with codes, as the time that is needed to send them all.
	maxBacklog = 5 * time.Minute
)

// NewChallenge returns a proof-of-work challenge, which a browser must solve before it can ask for a mail.
func (d *Desk) NewChallenge() (altcha.Challenge, error) {
	return altcha.CreateChallenge(altcha.ChallengeOptions{
		HMACKey:   string(d.keys.challenges),
		MaxNumber: challengeNumbers,
		Expires:   new(time.Now().Add(challengeLifetime)),
	})
}

// Request is a visitor's request for a mail with a code.
type Request struct {
	Address string
	Proof   string // the solved challenge, as JSON
	Next    string // a path in the shop, without line breaks
}

// Start sends a mail with a code and a link, and returns the ID of the sign-in. Repeating a request sends nothing new.
func (d *Desk) Start(ctx context.Context, r Request) (id string, err error) {
	address, ok := mail.ParseAddress(r.Address)
	if !ok {
		return "", BadAddress
	}
	var proof altcha.Payload
	if json.Unmarshal([]byte(r.Proof), &proof) != nil {
		return "", BadProof
	}
	if solved, _ := altcha.VerifySolutionSafe(proof, string(d.keys.challenges), true); !solved {
		return "", BadProof
	}
	if waiting, err := d.tables.CountWaiting(ctx, storage.CodeMails); err != nil ||
		float64(waiting) >= d.MailRate*maxBacklog.Seconds() {
		return "", cmp.Or(err, error(TooBusy))
	}
	token := rand.Text()
	row := storage.SignIn{
		ID:      d.keys.hash("challenge", proof.Challenge), // so each solution can be used only once
		Address: d.keys.hash("address", address),
		Mailbox: d.keys.hash("mailbox", mail.Mailbox(address)),
		Link:    d.keys.hash("link", token),
		Secrets: seal(d.keys.secrets, address, r.Next, newCode(), token),
		Created: storage.FromNow(0),
	}
	id, err = d.add(ctx, row, address == mail.Mailbox(address))
	d.Runner.Wake()
	return id, err
}

// The method "add" stores a sign-in, within the limits of its address and its mailbox. A stranger could use up a
// mailbox's limit with invented variants of the address. So that limit does not apply to the mailbox's plain address.
func (d *Desk) add(ctx context.Context, row storage.SignIn, isPlain bool) (id string, err error) {
	err = d.tables.InTransaction(ctx, func(tx storage.Tables) error {
		if err := tx.Lock(ctx, row.Mailbox); err != nil {
			return err
		}
		same, sameErr := tx.SignIn(ctx, row.ID)
		own, ownErr := tx.SignInsOfAddress(ctx, row.Address)
		inMailbox, countErr := tx.CountSignIns(ctx, row.Mailbox, maxMailsPerMailbox)
		valid := slices.DeleteFunc(slices.Clone(own), func(s storage.SignIn) bool {
			job, _ := tx.Job(ctx, mailKind().ID(s.ID)) // after an error, the mail counts as sent
			return !s.IsValid() || job.State == storage.FailedJob
		})
		id = row.ID
		switch err := cmp.Or(sameErr, ownErr, countErr); {
		case err != nil:
			return err
		case same.ID != "" && same.Address == row.Address && same.IsValid():
			return nil
		case same.ID != "":
			return BadProof
		case len(valid) >= maxValidMails:
			id = valid[0].ID
			return nil
		case len(own) >= maxMailsPerMailbox:
			return TooManyMails
		}
		letter := codeMail{SignIn: id, Crowded: inMailbox >= maxMailsPerMailbox && !isPlain}
		return cmp.Or(tx.AddSignIn(ctx, row), tx.AddJobs(ctx, mailKind().Job(storage.CodeMails, id, letter)))
	})
	return id, err
}
