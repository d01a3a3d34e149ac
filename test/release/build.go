// Package release has what tests and the benchmark need of the last release: its binary, and a fixture of
// the data that it leaves in MySQL and Redis.
package release

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Commit is the release that wrote version 1 of the stored formats.
const Commit = "886c0ec"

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
