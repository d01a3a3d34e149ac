package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/url"
	"strconv"
	"strings"
	"time"

	"doorbuster/internal/trust"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

const smtpTimeout = 15 * time.Second

// Server contains the settings of the mail server.
type Server struct {
	url  *url.URL
	from *netmail.Address
}

// ParseServer validates the settings. The argument "name" is used if the sender's address has no name of its own. The
// errors never quote the URL, because it contains a password.
func ParseServer(address, from, name string) (Server, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" || len(u.Path) > 1 ||
		u.Fragment != "" || u.RawQuery != "" {
		return Server{}, errors.New("DOORBUSTER_SMTP_URL must have the form smtp://user:password@host:587 or " +
			"smtps://user:password@host:465; in the password, write %2F for /, %23 for #, %3F for ? and %25 for %")
	}
	sender, err := netmail.ParseAddress(from)
	if err != nil {
		return Server{}, errors.New("DOORBUSTER_MAIL_FROM must be an email address, such as drop@brand.example")
	}
	sender.Name = cmp.Or(sender.Name, name)
	return Server{url: u, from: sender}, nil
}

// Check connects to the mail server and logs in. It also asks whether the server accepts the sender, but sends no mail.
func (s Server) Check(ctx context.Context) error {
	c, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.smtp.Mail("<" + s.from.Address + ">"); err != nil {
		return fmt.Errorf("the mail server refuses the sender %s: %w", s.from.Address, err)
	}
	return nil
}

// A connection is one session with the mail server. It can send many mails.
type connection struct {
	client   *gomail.Client
	smtp     *smtp.Client
	socket   net.Conn
	lastUsed time.Time
}

func (c *connection) close() {
	if c.socket != nil {
		_ = c.socket.Close() // every mail has already been accepted or refused
	}
}

func (s Server) connect(ctx context.Context) (_ *connection, err error) {
	c := &connection{}
	if c.client, err = gomail.NewClient(s.url.Hostname(), s.options(c)...); err != nil {
		return nil, err
	}
	if c.smtp, err = c.client.DialToSMTPClientWithContext(ctx); err != nil {
		c.close()
		return nil, fmt.Errorf("connecting to the mail server: %w", err)
	}
	return c, nil
}

func (s Server) options(c *connection) []gomail.Option {
	config := &tls.Config{ServerName: s.url.Hostname()}
	trust.Extend(config)
	dial, port := new(net.Dialer).DialContext, 587
	policy, login := gomail.TLSMandatory, gomail.SMTPAuthAutoDiscover
	switch {
	case s.url.Scheme == "smtps":
		// The connection is encrypted from the start, so the library must not ask for TLS again.
		dial, port = (&tls.Dialer{Config: config}).DialContext, 465
		policy, login = gomail.NoTLS, gomail.SMTPAuthPlainNoEnc
	case trust.IsLoopback(s.url.Hostname()):
		policy, login = gomail.NoTLS, gomail.SMTPAuthPlainNoEnc
	}
	if given, err := strconv.Atoi(s.url.Port()); err == nil {
		port = given
	}
	_, domain, _ := strings.Cut(s.from.Address, "@")
	options := []gomail.Option{
		gomail.WithTLSPolicy(policy), gomail.WithTLSConfig(config), gomail.WithPort(port), gomail.WithHELO(domain),
		gomail.WithTimeout(smtpTimeout),
		gomail.WithDialContextFunc(func(ctx context.Context, network, address string) (_ net.Conn, err error) {
			c.socket, err = dial(ctx, network, address)
			return c.socket, err
		}),
	}
	if s.url.User == nil {
		return options
	}
	password, _ := s.url.User.Password()
	return append(options,
		gomail.WithSMTPAuth(login), gomail.WithUsername(s.url.User.Username()), gomail.WithPassword(password))
}
