package e2e_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"

	"doorbuster/test/rig"
)

// tap passes connections on to MySQL, and keeps what the clients say.
type tap struct {
	mu    sync.Mutex
	heard bytes.Buffer
}

func (p *tap) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heard.Write(b)
}

func (p *tap) count(text string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Count(p.heard.String(), text)
}

// newTap returns a tap, and the setting that sends a process through it.
func newTap(t *testing.T, dsn string) (*tap, string) {
	config := rig.Must(mysql.ParseDSN(dsn))(t)
	listener := rig.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	p := &tap{}
	go p.serve(t.Context(), listener, config.Addr)
	config.Addr = listener.Addr().String()
	return p, "DOORBUSTER_MYSQL_DSN=" + config.FormatDSN()
}

// serve joins each client to the server, until the listener is closed.
func (p *tap) serve(ctx context.Context, listener net.Listener, server string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		upstream, err := new(net.Dialer).DialContext(ctx, "tcp", server)
		if err != nil {
			continue
		}
		go copyAndClose(upstream, io.TeeReader(client, p))
		go copyAndClose(client, upstream)
	}
}

func copyAndClose(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
