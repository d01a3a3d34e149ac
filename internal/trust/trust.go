// Package trust makes the environment variable SSL_CERT_FILE work on every system. On Linux, Go reads that variable
// itself. On macOS, Go ignores the variable.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
)

// Extend makes a TLS client trust the certificate authorities in the file that SSL_CERT_FILE names, in addition to the
// system's authorities. Extend does nothing if config is nil, or if the file cannot be read. A connection to a server
// that has an untrusted certificate then fails with an error that names the cause.
func Extend(config *tls.Config) {
	certificates, err := os.ReadFile(os.Getenv("SSL_CERT_FILE"))
	if config == nil || err != nil {
		return
	}
	if pool, err := x509.SystemCertPool(); err == nil && pool.AppendCertsFromPEM(certificates) {
		config.RootCAs = pool
	}
}

// ExtendHTTP applies [Extend] to Go's default HTTP client. The program uses that client's transport for webhooks, for
// the identity provider's keys and for the command line. Call ExtendHTTP before the first request.
func ExtendHTTP() {
	if transport, ok := http.DefaultTransport.(*http.Transport); ok {
		transport.TLSClientConfig = &tls.Config{}
		Extend(transport.TLSClientConfig)
	}
}

// IsLoopback reports whether a host name or IP address means this machine. A connection to such a host needs no TLS.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
