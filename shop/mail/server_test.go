package mail

import (
	"context"
	"net"
	"net/textproto"
	"strings"
	"testing"

	gomail "github.com/wneessen/go-mail"
)

// serveWithoutTLS acts as a mail server that offers a login but no encryption. It returns the client's commands.
func serveWithoutTLS(socket net.Conn) (commands string) {
	c := textproto.NewConn(socket)
	for reply := "220 ready"; c.PrintfLine("%s", reply) == nil; {
		command, err := c.ReadLine()
		if err != nil {
			break
		}
		commands += command + "\n"
		reply = "250-hello\r\n250 AUTH PLAIN"
		if strings.HasPrefix(command, "AUTH") {
			reply = "235 welcome"
		}
	}
	return commands
}

func TestThePasswordIsSentWithoutEncryptionOnlyToThisMachine(t *testing.T) {
	for host, mayLogIn := range map[string]bool{"127.0.0.1": true, "mail.example": false} {
		s, err := ParseServer("smtp://shop:secret@"+host, "drop@brand.example", "")
		if err != nil {
			t.Fatal(err)
		}
		near, far := net.Pipe()
		commands := make(chan string)
		go func() { commands <- serveWithoutTLS(far) }()
		toPipe := gomail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) {
			return near, nil
		})
		client, err := gomail.NewClient(host, append(s.options(&connection{}), toPipe)...)
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.DialToSMTPClientWithContext(t.Context())
		_ = near.Close()
		if sent := <-commands; strings.Contains(sent, "AUTH") != mayLogIn || (err == nil) != mayLogIn {
			t.Errorf("with the host %s, the shop sent %q and got the error %v", host, sent, err)
		}
	}
}
