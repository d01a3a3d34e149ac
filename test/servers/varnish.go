package servers

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// StartVarnish starts Varnish in front of a door, with the configuration from the folder "deploy". It returns the URL
// of Varnish.
func StartVarnish(ctx context.Context, dir, doorURL string) (*Process, string, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	shipped, err := os.ReadFile(filepath.Join(filepath.Dir(thisFile), "../../deploy/varnish/doorbuster.vcl"))
	if err != nil {
		return nil, "", err
	}
	config := strings.Replace(string(shipped), `"8080"`, `"`+Port(strings.TrimPrefix(doorURL, "http://"))+`"`, 1)
	file := filepath.Join(dir, "doorbuster.vcl")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		return nil, "", err
	}
	address := FreeAddress()
	p, err := Start(dir, nil, "varnishd", "-F", "-j", "none", "-T", "none", "-n", filepath.Join(dir, "work"),
		"-a", address, "-f", file, "-s", "malloc,32m", "-p", "http_req_hdr_len=32k", "-p", "vsl_space=1m")
	if err != nil {
		return nil, "", err
	}
	return p, "http://" + address, p.Await(ctx, func() error { return Reachable(ctx, address) })
}
