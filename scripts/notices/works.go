package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// goItself names the runtime and the standard library.
const goItself = "Go"

type module struct {
	Path, Version, Dir string
	Main               bool
}

// listed is a package, as "go list" describes it.
type listed struct {
	Dir, Root  string
	Module     *module // nil in the standard library
	EmbedFiles []string
}

// work is a module, and the parts of it that are in the binary. Their paths are from the module's top.
type work struct {
	module
	folders  map[string]bool // of its packages, and all above them
	embedded []string
}

// worksIn returns the works of others that are in the binary, by name.
func worksIn(ctx context.Context, platform string) ([]*work, error) {
	packages, err := listPackages(ctx, platform)
	if err != nil {
		return nil, err
	}
	works := map[string]*work{}
	for _, p := range packages {
		m := p.Module
		if m == nil {
			m = &module{Path: goItself, Version: runtime.Version(), Dir: p.Root}
		}
		if m.Main {
			continue
		}
		if works[m.Path] == nil {
			works[m.Path] = &work{module: *m, folders: map[string]bool{".": true}}
		}
		if err := works[m.Path].add(p); err != nil {
			return nil, err
		}
	}
	byName := func(a, b *work) int { return strings.Compare(a.Path, b.Path) }
	return slices.SortedFunc(maps.Values(works), byName), nil
}

func (w *work) add(p listed) error {
	folder, err := filepath.Rel(w.Dir, p.Dir)
	if err != nil {
		return err
	}
	for _, file := range p.EmbedFiles {
		w.embedded = append(w.embedded, path.Join(folder, file))
	}
	for ; folder != "."; folder = path.Dir(folder) {
		w.folders[folder] = true
	}
	return nil
}

func listPackages(ctx context.Context, platform string) ([]listed, error) {
	system, architecture, _ := strings.Cut(platform, "/")
	command := exec.CommandContext(ctx, "go", "list", "-deps", "-json=Dir,Root,Module,EmbedFiles", "./cmd/doorbuster")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("listing the packages: %w", err)
	}
	var packages []listed
	decoder := json.NewDecoder(bytes.NewReader(output))
	for decoder.More() {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the list of packages: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}
