package servers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
)

// These are the secrets of every Doorbuster that the tests and the benchmark start.
const (
	AdminKey       = "test-admin-key-0123456789abcdef0123"
	ViewerKey      = "test-viewer-key-0123456789abcdef012"
	APIKey         = "test-api-key-0123456789abcdef012345"
	JWTSecret      = "test-jwt-secret-0123456789abcdef012"
	IdentitySecret = "test-identity-secret-0123456789abcd"
	WebhookSecret  = "whsec_dGVzdC13ZWJob29rLXNlY3JldC0wMTIzNDU2Nzg5"
)

// Build compiles the doorbuster binary into the directory "dir", and returns the path of the binary.
func Build(ctx context.Context, dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "doorbuster")
	args := slices.Concat([]string{"build", "-o", binary}, flags, []string{"doorbuster/cmd/doorbuster"})
	if output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building doorbuster: %w\n%s", err, output)
	}
	return binary, nil
}

// Installation contains the settings for starting Doorbuster processes that share one database and one Redis.
type Installation struct {
	Binary, Dir   string
	DSN, RedisURL string
	Env           []string // extra environment variables, which override the defaults
}

// Doorbuster is a running doorbuster process.
type Doorbuster struct {
	*Process
	DoorURL, AdminURL string
}

// Launch starts the command "serve", "api" or "worker", and does not wait until it is ready.
func (i Installation) Launch(command string, env ...string) (*Doorbuster, error) {
	door := FreeAddress()
	admin := FreeAddress()
	defaults := []string{
		"DOORBUSTER_MYSQL_DSN=" + i.DSN,
		"DOORBUSTER_REDIS_URL=" + i.RedisURL,
		"DOORBUSTER_LISTEN=" + door,
		"DOORBUSTER_ADMIN_LISTEN=" + admin,
		"DOORBUSTER_DRAIN=0s",
		"DOORBUSTER_ADMIN_KEY=" + AdminKey,
		"DOORBUSTER_API_KEY=" + APIKey,
		"DOORBUSTER_JWT_SECRET=" + JWTSecret,
		"DOORBUSTER_IDENTITY_SECRET=" + IdentitySecret,
	}
	p, err := Start(i.Dir, slices.Concat(defaults, i.Env, env), i.Binary, command)
	return &Doorbuster{Process: p, DoorURL: "http://" + door, AdminURL: "http://" + admin}, err
}

// Ready waits until the process responds to GET /readyz with 200.
func (d *Doorbuster) Ready(ctx context.Context) error {
	return d.Await(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.AdminURL+"/readyz", nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	})
}
