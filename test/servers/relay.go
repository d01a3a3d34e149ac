package servers

import (
	"context"
	"io"
	"net"
	"time"
)

// Relay forwards connections to a server until ctx ends, and returns the address on which it listens.
//
// Put a relay between a [Link] and a server that a test kills. The library toxiproxy connects to the server without a
// timeout, and accepts no other client meanwhile. An attempt that coincides with the server's death can hang for two
// minutes. A relay always accepts at once, and connects to the server separately for each client.
func Relay(ctx context.Context, server string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", FreeAddress())
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, server)
		}
	}()
	return listener.Addr().String(), nil
}

func relay(client net.Conn, server string) {
	upstream, err := (&net.Dialer{Timeout: 3 * time.Second}).Dial("tcp", server)
	if err != nil {
		_ = client.Close()
		return
	}
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // the tests break connections on purpose
		_ = to.Close()
	}
	go forward(client, upstream)
	forward(upstream, client)
}
