package app

import (
	"bufio"
	"io"
	"log/slog"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/valyala/fasthttp/fasthttputil"
)

// askHealth sends a health check on an open connection.
func askHealth(connection net.Conn) error {
	if _, err := io.WriteString(connection, "GET /healthz HTTP/1.1\r\nHost: door\r\n\r\n"); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// The clock is a fake one, and so the socket must be in memory.
func TestAnIdleConnectionOutlastsALoadBalancers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		socket := fasthttputil.NewInmemoryListener()
		l := listenOn(socket, new(readiness), slog.New(slog.DiscardHandler))
		defer l.close(t.Context())
		connection, err := socket.Dial()
		if err != nil {
			t.Fatal(err)
		}
		defer connection.Close()
		if err := askHealth(connection); err != nil {
			t.Fatal(err)
		}
		time.Sleep(620 * time.Second)
		if err := askHealth(connection); err != nil {
			t.Fatalf("after 620 s: %v", err)
		}
		time.Sleep(time.Hour)
		if askHealth(connection) == nil {
			t.Error("the connection is still open after an hour")
		}
	})
}
