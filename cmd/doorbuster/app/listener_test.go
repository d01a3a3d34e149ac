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

// checkHealth sends GET /healthz on an open connection, and reads the response.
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
	// This call starts fasthttp's goroutine that updates the Date header. That goroutine never ends, so it must start
	// outside synctest.Test.
	_ = new(fasthttp.ResponseHeader).String()
	testIdleTimeout(t, newDoorServer)
	testIdleTimeout(t, newHTTPServer)
}

// testIdleTimeout checks that an idle connection is still open after 620 s, and is closed after an hour. The test uses
// an in-memory socket, because synctest's fake clock does not work with real sockets.
func testIdleTimeout[S server](t *testing.T, newServer func(*sockets.Listener, *readiness, *slog.Logger) S) {
	synctest.Test(t, func(t *testing.T) {
		socket := fasthttputil.NewInmemoryListener()
		bounded, ready, log := sockets.Limit(socket, 10), new(readiness), slog.New(slog.DiscardHandler)
		l := listen(bounded, newServer(bounded, ready, log), ready, log)
		defer time.Sleep(time.Minute) // gives fasthttp's background goroutines time to end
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
