// Package mail sends the shop's mails.
package mail

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"doorbuster/shop/jobs"
	"doorbuster/shop/theme"
)

const (
	// maxTurnWait is how long a job waits for its turn under the rate limit. After that, the job is retried later.
	maxTurnWait = 5 * time.Second
	maxIdle     = 5 * time.Second
)

// Sender sends mails at a limited rate, and reuses its connections.
type Sender struct {
	server Server
	theme  *theme.Theme
	pace   *jobs.Pace
	idle   chan *connection
}

// NewSender returns a sender for up to "concurrency" mails at a time.
func NewSender(server Server, t *theme.Theme, pace *jobs.Pace, concurrency int) *Sender {
	return &Sender{server: server, theme: t, pace: pace, idle: make(chan *connection, concurrency)}
}

// Close closes the idle connections.
func (s *Sender) Close() {
	for len(s.idle) > 0 {
		s.takeIdle(0)
	}
}

// Send waits for the mail's turn, and then sends the mail. The argument "id" must be the same for every attempt, so
// that a mail program can recognise a second copy. The error never contains the recipient's address.
func (s *Sender) Send(ctx context.Context, id, to string, content theme.Mail) error {
	message, err := s.compose(id, to, content)
	if err != nil {
		return explain(err, to)
	}
	if err := s.pace.Wait(ctx, maxTurnWait); err != nil {
		return err
	}
	c := s.takeIdle(maxIdle)
	if c != nil {
		err = s.sendOn(ctx, c, message)
	}
	// The server may have closed an idle connection. The library notices that before it sends anything.
	if failure, _ := errors.AsType[*gomail.SendError](err); c == nil ||
		failure != nil && failure.Reason == gomail.ErrConnCheck {
		if c, err = s.server.connect(ctx); err == nil {
			err = s.sendOn(ctx, c, message)
		}
	}
	return explain(err, to)
}

func (s *Sender) sendOn(ctx context.Context, c *connection, message *gomail.Msg) error {
	stop := context.AfterFunc(ctx, c.close)
	err := c.client.SendWithSMTPClient(c.smtp, message)
	c.lastUsed = time.Now()
	if !stop() || err != nil && refusalOf(err) == nil {
		c.close()
	} else {
		select {
		case s.idle <- c:
		default:
			c.close()
		}
	}
	if message.IsDelivered() {
		return nil
	}
	return err
}

// takeIdle returns an idle connection, or nil. It closes each connection that has been idle for too long.
func (s *Sender) takeIdle(maxAge time.Duration) *connection {
	for {
		select {
		case c := <-s.idle:
			if time.Since(c.lastUsed) < maxAge {
				return c
			}
			c.close()
		default:
			return nil
		}
	}
}

func (s *Sender) compose(id, to string, content theme.Mail) (*gomail.Msg, error) {
	text, html, err := s.theme.RenderMail(content)
	if err != nil {
		return nil, err
	}
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(s.server.from)
	message.Subject(strings.Join(strings.Fields(content.Subject), " "))
	_, domain, _ := strings.Cut(s.server.from.Address, "@")
	message.SetMessageIDWithValue(fmt.Sprintf("%.16x@%s", sha256.Sum256([]byte(id)), domain))
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, text)
	message.AddAlternativeString(gomail.TypeTextHTML, html)
	return message, message.To(to)
}
