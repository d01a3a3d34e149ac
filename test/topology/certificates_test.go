package topology_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"doorbuster/test/rig"
)

// authority is a private certificate authority.
type authority struct {
	t           *testing.T
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	file        string
}

func newAuthority(t *testing.T) *authority {
	rig.NeedServers(t)
	a := &authority{t: t, key: newKey(t)}
	template := newTemplate("authority")
	template.IsCA = true
	template.BasicConstraintsValid = true
	template.KeyUsage = x509.KeyUsageCertSign
	der := rig.Must(x509.CreateCertificate(rand.Reader, template, template, a.key.Public(), a.key))(t)
	a.certificate = rig.Must(x509.ParseCertificate(der))(t)
	a.file = writePEM(t, "CERTIFICATE", der)
	return a
}

// trust returns the environment variable that makes a process trust this certificate authority.
func (a *authority) trust() string { return "SSL_CERT_FILE=" + a.file }

// issue creates a certificate and a private key for one host name or IP address, and returns the paths of both files.
func (a *authority) issue(host string) (certificate, key string) {
	template := newTemplate(host)
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	own := newKey(a.t)
	der := rig.Must(x509.CreateCertificate(rand.Reader, template, a.certificate, own.Public(), a.key))(a.t)
	keyDER := rig.Must(x509.MarshalPKCS8PrivateKey(own))(a.t)
	return writePEM(a.t, "CERTIFICATE", der), writePEM(a.t, "PRIVATE KEY", keyDER)
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	return rig.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
}

func newTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().Add(time.Hour),
	}
}

func writePEM(t *testing.T, kind string, der []byte) string {
	return writeFile(t, "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
}
