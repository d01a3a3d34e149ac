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

// nodeDialer returns how to reach the nodes of a cluster, or Sentinels and their master. Without TLS it returns
// nil, which leaves that to the client.
//
// A node's certificate may be for the node's own host. It may also be for the URL's first host, which is the
// configuration's server name, since many deployments share one certificate and announce bare IP addresses.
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

// dialerForName returns a dialer that asks for a certificate for the name, and takes no other.
func dialerForName(name string, config *tls.Config) dialer {
	named := config.Clone()
	named.ServerName = name
	return redis.NewDialer(&redis.Options{DialTimeout: dialTimeout, TLSConfig: named})
}

// tlsMisconfigured reports a certificate that we do not trust, a server that wants one of us or shares no
// version with us, or a port that does not speak TLS.
func tlsMisconfigured(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	failure, failed := errors.AsType[*net.OpError](err)
	refusedByServer := failed && failure.Op == "remote error" // how crypto/tls reports the other side's alert
	return untrusted || notTLS || refusedByServer
}
