package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"github.com/redis/go-redis/v9"
)

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// nodeDialer returns a TLS dialer for Redis Cluster nodes, Redis Sentinels and the Sentinels' master. If TLS is off,
// nodeDialer returns nil, and the Redis client uses the default dialer.
//
// The TLS dialer accepts a certificate that is valid for either of two names: the node's own host name, or the first
// host in the Redis URL (config.ServerName). The second name is needed because, in many deployments, the nodes share
// one certificate and announce only IP addresses.
func nodeDialer(config *tls.Config) dialer {
	if config == nil {
		return nil
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		likely, other := host, config.ServerName
		if net.ParseIP(host) != nil {
			likely, other = other, likely
		}
		connection, err := dialerForName(likely, config)(ctx, network, address)
		_, wrongName := errors.AsType[x509.HostnameError](err)
		if wrongName && other != likely {
			return dialerForName(other, config)(ctx, network, address)
		}
		return connection, err
	}
}

// dialerForName returns a dialer that accepts only a certificate for the given host name.
func dialerForName(name string, config *tls.Config) dialer {
	named := config.Clone()
	named.ServerName = name
	return redis.NewDialer(&redis.Options{DialTimeout: dialTimeout, TLSConfig: named})
}

// tlsMisconfigured reports whether the error is a TLS failure that a retry will not fix. Possible causes are:
//   - The server's certificate is not trusted.
//   - The port does not use TLS.
//   - The server requires a client certificate or a different TLS version.
func tlsMisconfigured(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	failure, failed := errors.AsType[*net.OpError](err)
	// crypto/tls reports a TLS alert from the server as a "remote error".
	refusedByServer := failed && failure.Op == "remote error"
	return untrusted || notTLS || refusedByServer
}
