package app

import (
	"bufio"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

// startDoorServer starts a doorServer that has no request handler yet. Its write timeout is only 100 ms.
func startDoorServer(t *testing.T, connections int) *listener {
	socket, err := openSocket(t.Context(), "127.0.0.1:0", connections)
	if err != nil {
		t.Fatal(err)
	}
	ready, log := new(readiness), slog.New(slog.DiscardHandler)
	server := newDoorServer(socket, ready, log)
	server.WriteTimeout = 100 * time.Millisecond
	l := listen(socket, server, ready, log)
	t.Cleanup(func() { l.close(t.Context()) })
	return l
}

func dial(t *testing.T, l *listener) net.Conn {
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", l.socket.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = connection.Close() })
	return connection
}

// The exchange function sends a raw HTTP request. It returns the response's status, and whether the server closes the
// connection after this response.
func exchange(t *testing.T, connection net.Conn, request string) (status int, last bool) {
	t.Helper()
	if _, err := io.WriteString(connection, request); err != nil {
		t.Fatal(err)
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Close
}

const healthCheck = "GET /healthz HTTP/1.1\r\nHost: door\r\n\r\n"

func TestEarlyResponsesAreSentAfterAnIdlePeriod(t *testing.T) {
	const start = "POST /v1/sales/kicks/orders HTTP/1.1\r\nHost: door\r\n"
	l := startDoorServer(t, 10)
	for wanted, rest := range map[int]string{
		http.StatusContinue:                    "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n",
		http.StatusRequestEntityTooLarge:       "Content-Length: 100000\r\n\r\n",
		http.StatusRequestHeaderFieldsTooLarge: "Cookie: " + strings.Repeat("a", 30_000) + "\r\n\r\n",
	} {
		connection := dial(t, l)
		exchange(t, connection, healthCheck)
		time.Sleep(200 * time.Millisecond)
		if status, _ := exchange(t, connection, start+rest); status != wanted {
			t.Errorf("got status %d, want %d", status, wanted)
		}
	}
}

func TestABusyConnectionIsClosedWhenANewClientIsWaiting(t *testing.T) {
	l := startDoorServer(t, 1)
	busy := dial(t, l)
	exchange(t, busy, healthCheck)
	waiting := dial(t, l)
	start := time.Now()
	for last := false; !last; {
		if time.Since(start) > 10*time.Second {
			t.Fatal("the server did not close the busy connection within 10 s")
		}
		_, last = exchange(t, busy, healthCheck)
	}
	if status, _ := exchange(t, waiting, healthCheck); status != http.StatusOK {
		t.Errorf("the waiting client got status %d, want 200", status)
	}
}
