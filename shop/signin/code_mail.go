package signin

import (
	"context"
	"errors"
	"strconv"
	"time"

	"doorbuster/shop/jobs"
	"doorbuster/shop/mail"
	"doorbuster/shop/storage"
)

// A codeMail is the payload of a job that sends the mail of one sign-in.
type codeMail struct {
	SignIn string
	// Crowded means that the mailbox has reached its limit. The mail is then sent only if its address has an order.
	Crowded bool `json:",omitzero"`
}

func mailKind() jobs.Kind[codeMail] { return jobs.Kind[codeMail]{Name: "code"} }

func (d *Desk) sendMail(ctx context.Context, job *codeMail) error {
	row, err := d.tables.SignIn(ctx, job.SignIn)
	left := storage.SignInLifetime - row.Created.Age()
	if err == nil && left < 2*time.Minute {
		return jobs.GiveUp(errors.New("the mail could not be sent before its code expired"))
	}
	a, err := d.open(row, err)
	if errors.Is(err, NoLongerValid) {
		return nil // the buyer has signed in with another mail
	}
	if err != nil {
		return err
	}
	if job.Crowded {
		if page, err := d.Door.OrdersOf(ctx, a.Address, ""); len(page.Orders) == 0 {
			return err
		}
	}
	minutes := strconv.Itoa(int(left.Round(time.Minute).Minutes()))
	m := d.Theme.NewMail("code", "/sign-in/link?token="+a.token, "code", a.code, "minutes", minutes)
	m.Code = a.code
	m.Notes = []string{d.Theme.Text("mail_code_warning")}
	// Anyone can ask for a mail to any address. Retries for refused addresses would use up the rate of the other mails.
	if err = d.Sender.Send(ctx, row.ID, a.Address, m); errors.Is(err, mail.ErrRecipient) {
		return jobs.GiveUp(err)
	}
	return err
}

// Delivery says what has become of a sign-in's mail. Its value is the name of the message in the theme's words.
type Delivery string

const (
	Sending Delivery = "code_sending"
	Delayed Delivery = "code_delayed"
	Sent    Delivery = "code_sent"
	NotSent Delivery = "code_not_sent"
	// Crowded does not say whether a mail was sent, because that would reveal whether the address has an order.
	Crowded Delivery = "code_crowded"
)

// Delivery returns the state of the attempt's mail.
func (d *Desk) Delivery(ctx context.Context, a Attempt) (Delivery, error) {
	job, err := d.tables.Job(ctx, mailKind().ID(a.row.ID))
	payload, _ := mailKind().Payload(job) // the job is empty after an error
	switch {
	case payload.Crowded:
		return Crowded, nil
	case job.State == storage.DoneJob:
		return Sent, nil
	case job.State == storage.FailedJob:
		return NotSent, nil
	case job.Problem != "" || a.row.Created.Age() > 10*time.Second:
		return Delayed, err
	}
	return Sending, err
}
