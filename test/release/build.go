// Package release builds the binary of the previous release, for the tests and the benchmark. The package also contains
// a fixture for each release. A fixture is a copy of the MySQL and Redis data written by that release.
package release

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Commit is the Git commit of the previous release.
const Commit = string(Version2)

// Build compiles the previous release from the Git history into dir, and returns the binary's path.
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
		return "", fmt.Errorf("building release %s, which needs the full Git history: %w\n%s", Commit, err, output)
	}
	return binary, nil
}
