package servers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const nginxConfig = `
daemon off;
master_process off;
user root; # used only when run as root; the default user's group does not exist on every system
pid nginx.pid;
events { worker_connections 4096; }
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
	large_client_header_buffers 4 32k;
	client_max_body_size 0;
	upstream door { server %s; keepalive 64; }
	server {
		listen %s;
		location / {
			proxy_pass http://door;
			proxy_http_version 1.1;
			proxy_set_header Connection "";
		}
	}
}`

// StartNginx starts nginx as a reverse proxy in front of a door, and returns the URL of nginx.
func StartNginx(ctx context.Context, dir, doorURL string) (*Process, string, error) {
	address := FreeAddress()
	config := fmt.Sprintf(nginxConfig, strings.TrimPrefix(doorURL, "http://"), address)
	file := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		return nil, "", err
	}
	p, err := Start(dir, nil, "nginx", "-p", dir, "-c", file, "-e", "stderr")
	if err != nil {
		return nil, "", err
	}
	return p, "http://" + address, p.Await(ctx, func() error { return Reachable(ctx, address) })
}
