package pretend

import (
	"cmp"
	"context"
	"io"
	"log"
	"mime"
	"mime/multipart"
	"net"
	"net/mail"
	"slices"
	"sync"
	"time"

	"github.com/emersion/go-smtp"
)

// maxMails is how many mails an inbox keeps.
const maxMails = 100_000

// Mail is a mail that an [Inbox] has received.
type Mail struct {
	Number                  int
	At                      time.Time
	To, Subject, Text, HTML string
	Header                  mail.Header
}

// Inbox is a mail server that keeps the mails in memory.
type Inbox struct {
	URL string // the value for DOORBUSTER_SMTP_URL

	socket  net.Listener
	server  *smtp.Server
	serving sync.WaitGroup
	mu      sync.Mutex
	mails   []Mail
	check   func(to string) error
}

// StartInbox starts a mail server on a free loopback port.
func StartInbox(ctx context.Context) (*Inbox, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	in := &Inbox{URL: "smtp://" + socket.Addr().String(), socket: socket, check: func(string) error { return nil }}
	in.server = smtp.NewServer(
		smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &delivery{inbox: in}, nil }),
	)
	in.server.MaxMessageBytes, in.server.ReadTimeout = 1<<20, time.Minute
	in.server.ErrorLog = log.New(io.Discard, "", 0)
	in.serving.Go(func() { _ = in.server.Serve(socket) }) // Serve returns an error when the server is closed
	return in, nil
}

// Close stops the server.
func (in *Inbox) Close() {
	// The server closes the socket only if it has already started to serve. One of the two calls may therefore fail.
	_, _ = in.server.Close(), in.socket.Close()
	in.serving.Wait()
}

// Mails returns the received mails, oldest first.
func (in *Inbox) Mails() []Mail {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.mails)
}

// CheckRecipients sets a function that can delay or refuse each recipient.
func (in *Inbox) CheckRecipients(check func(to string) error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.check = check
}

// A delivery is one connection to the inbox.
type delivery struct {
	inbox *Inbox
	to    string
}

func (*delivery) Reset()                               {}
func (*delivery) Logout() error                        { return nil }
func (*delivery) Mail(string, *smtp.MailOptions) error { return nil }

func (d *delivery) Rcpt(to string, _ *smtp.RcptOptions) error {
	d.inbox.mu.Lock()
	check := d.inbox.check
	d.inbox.mu.Unlock()
	d.to = to
	return check(to)
}

func (d *delivery) Data(r io.Reader) error {
	m, err := parseMail(r)
	if err != nil {
		return err
	}
	in := d.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	m.To, m.At = d.to, time.Now()
	if len(in.mails) > 0 {
		m.Number = in.mails[len(in.mails)-1].Number + 1
	}
	in.mails = append(in.mails[max(0, len(in.mails)+1-maxMails):], m)
	return nil
}

func parseMail(r io.Reader) (m Mail, err error) {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return m, err
	}
	m.Header = message.Header
	var subjectErr error
	m.Subject, subjectErr = new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err := cmp.Or(subjectErr, err); err != nil {
		return m, err
	}
	parts := multipart.NewReader(message.Body, parameters["boundary"])
	for _, body := range []*string{&m.Text, &m.HTML} {
		part, err := parts.NextPart()
		if err != nil {
			return m, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return m, err
		}
		*body = string(content)
	}
	return m, nil
}
