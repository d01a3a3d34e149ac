package mail

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"doorbuster/shop/jobs"
)

// ErrRecipient means that the server has refused a mail, and that the cause may be the recipient's address. A server
// can give the same reply if the shop's login is wrong, or if the shop has used up its quota.
var ErrRecipient = errors.New("the mail server refuses the recipient")

// These patterns find the enhanced status code in a reply (RFC 3463). The library does that only for a server that has
// announced such codes.
var (
	// The recipient's address is wrong for good. The codes 5.1.7 and 5.1.8 are about the sender's address.
	badAddress = regexp.MustCompile(`\b5\d\d "?5\.(1\.([12346]|10)|2\.1)\b`)
	// The recipient's address or mailbox has a problem at the moment.
	addressProblem = regexp.MustCompile(`\b4\d\d "?4\.[12]\.\d`)
)

// refusalOf returns the library's error if the server has refused the command that names the recipient.
func refusalOf(err error) *gomail.SendError {
	if failure, ok := errors.AsType[*gomail.SendError](err); ok && failure.Reason == gomail.ErrSMTPRcptTo {
		return failure
	}
	return nil
}

// explain returns the error for a mail's job. It removes the address, because errors are stored, logged and shown in
// asynq's web UI.
func explain(err error, address string) error {
	if err == nil {
		return nil
	}
	text, refusal := strings.ReplaceAll(err.Error(), address, "the buyer's address"), refusalOf(err)
	switch {
	case refusal != nil && badAddress.MatchString(text):
		return jobs.GiveUp(errors.New(text))
	case refusal != nil && (refusal.ErrorCode() >= 500 || addressProblem.MatchString(text)):
		return fmt.Errorf("%w: %s", ErrRecipient, text)
	}
	return errors.New(text)
}
