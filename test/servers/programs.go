package servers

import (
	"context"
	"path/filepath"
)

// startListening starts a program, and waits until it listens at the given address.
func startListening(
	ctx context.Context,
	dir, address string,
	env []string,
	program string,
	args ...string,
) (*Process, error) {
	p, err := Start(dir, env, program, args...)
	if err != nil {
		return nil, err
	}
	return p, p.Await(ctx, func() error { return Reachable(ctx, address) })
}

// StartStripeMock starts Stripe's own mock server, which checks each request against Stripe's OpenAPI document. It
// returns the server's address.
func StartStripeMock(ctx context.Context, dir string) (*Process, string, error) {
	address := FreeAddress()
	p, err := startListening(ctx, dir, address, nil, "stripe-mock", "-http-addr", address, "-https-addr", FreeAddress())
	return p, address, err
}

// StartMailpit starts the mail server Mailpit, with the given further arguments. It returns the address for SMTP, and
// the URL of Mailpit's API.
func StartMailpit(ctx context.Context, dir string, args ...string) (_ *Process, smtpAddress, apiURL string, _ error) {
	smtpAddress, api := FreeAddress(), FreeAddress()
	args = append(args, "--smtp", smtpAddress, "--listen", api, "--database", filepath.Join(dir, "mailpit.db"),
		"--disable-version-check", "--smtp-disable-rdns")
	p, err := startListening(ctx, dir, api, nil, "mailpit", args...)
	if err == nil {
		err = p.Await(ctx, func() error { return Reachable(ctx, smtpAddress) })
	}
	return p, smtpAddress, "http://" + api, err
}

// StartCaddy starts Caddy with a Caddyfile, on loopback only. Caddy uses its own certificate authority, and writes that
// authority's certificate to the returned path.
func StartCaddy(ctx context.Context, dir, caddyfile, address string, env ...string) (*Process, string, error) {
	env = append(env, "HOME="+dir, "XDG_DATA_HOME="+dir, "XDG_CONFIG_HOME="+dir, "DOORBUSTER_SHOP_URL=https://"+address,
		"CADDY_OPTIONS=local_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1")
	p, err := startListening(ctx, dir, address, env, "caddy", "run", "--config", caddyfile, "--adapter", "caddyfile")
	return p, filepath.Join(dir, "caddy/pki/authorities/local/root.crt"), err
}
