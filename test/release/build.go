// Package release gives tests and the benchmark the binary of the last release. It also has a fixture for each
// release, with the data which that release leaves in MySQL and Redis.
package release

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Commit names the last release.
const Commit = string(Version2)

// Build compiles the release into dir, from the repository's history.
func Build(ctx context.Context, dir string) (binary string, err error) {
	source, err := os.MkdirTemp(dir, "release-")
	if err != nil {
		return "", err
	}
	binary = filepath.Join(source, "doorbuster")
	const script = `git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2" &&
		go build -C "$2" -o "$3" ./cmd/doorbuster`
	output, err := exec.CommandContext(ctx, "sh", "-c", script, "sh", Commit, source, binary).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building release %s, which needs a clone with its history: %w\n%s", Commit, err, output)
	}
	return binary, nil
}
