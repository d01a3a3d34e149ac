package servers

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
)

// FreeAddress returns an unused loopback address. The port is below the ephemeral port range, from which the operating
// system picks ports for outgoing connections. So no outgoing connection can take the port while a server restarts.
func FreeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 10_000+rand.N(22_000))
		socket, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
		if err != nil {
			continue
		}
		if err := socket.Close(); err == nil {
			return address
		}
	}
}

// Port returns the port of an address.
func Port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// Reachable checks that something listens at the address.
func Reachable(ctx context.Context, address string) error {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return connection.Close()
}
