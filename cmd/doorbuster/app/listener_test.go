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

	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttputil"

	"doorbuster/internal/sockets"
)

// checkHealth sends a health check on an open connection.
func checkHealth(connection net.Conn) error {
	if _, err := io.WriteString(connection, healthCheck); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestIdleTimeoutIsLongerThanALoadBalancerTimeout(t *testing.T) {
	_ = new(fasthttp.ResponseHeader).String() // starts the goroutine that keeps its date, outside the fake time
	testIdleTimeout(t, newDoorServer)
	testIdleTimeout(t, newAdminServer)
}

// The clock is a fake one, and so the socket must be in memory.
func testIdleTimeout[S server](t *testing.T, newServer func(*sockets.Listener, *readiness, *slog.Logger) S) {
	synctest.Test(t, func(t *testing.T) {
		socket := fasthttputil.NewInmemoryListener()
		bounded, ready, log := sockets.Bound(socket, 10), new(readiness), slog.New(slog.DiscardHandler)
		l := listen(bounded, newServer(bounded, ready, log), ready, log)
		defer time.Sleep(time.Minute) // in which fasthttp's helpers end
		defer l.close(t.Context())
		connection, err := socket.Dial()
		if err != nil {
			t.Fatal(err)
		}
		defer connection.Close()
		if err := checkHealth(connection); err != nil {
			t.Fatal(err)
		}
		time.Sleep(620 * time.Second)
		if err := checkHealth(connection); err != nil {
			t.Fatalf("after 620 s: %v", err)
		}
		time.Sleep(time.Hour)
		if checkHealth(connection) == nil {
			t.Error("the connection is still open after an hour")
		}
	})
}
