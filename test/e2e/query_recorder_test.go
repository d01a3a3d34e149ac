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

// queryRecorder is a TCP proxy in front of MySQL that stores everything that the clients send.
type queryRecorder struct {
	mu       sync.Mutex
	received bytes.Buffer
}

func (q *queryRecorder) Write(b []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.received.Write(b)
}

func (q *queryRecorder) count(text string) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return strings.Count(q.received.String(), text)
}

// newQueryRecorder starts a queryRecorder. It also returns the environment variable that makes a process connect to
// MySQL through the queryRecorder.
func newQueryRecorder(t *testing.T, dsn string) (*queryRecorder, string) {
	config := rig.Must(mysql.ParseDSN(dsn))(t)
	listener := rig.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	q := &queryRecorder{}
	go q.serve(t.Context(), listener, config.Addr)
	config.Addr = listener.Addr().String()
	return q, "DOORBUSTER_MYSQL_DSN=" + config.FormatDSN()
}

// serve forwards each client's connection to the server, until the listener is closed.
func (q *queryRecorder) serve(ctx context.Context, listener net.Listener, server string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		upstream, err := new(net.Dialer).DialContext(ctx, "tcp", server)
		if err != nil {
			continue
		}
		go copyAndClose(upstream, io.TeeReader(client, q))
		go copyAndClose(client, upstream)
	}
}

func copyAndClose(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
