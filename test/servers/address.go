package servers

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
)

// FreeAddress returns a loopback address that nothing listens on. Its port lies
// below those that the system hands out, so it stays free through a restart.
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
