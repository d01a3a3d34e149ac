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

// goName is the name under which the Go runtime and the standard library are listed.
const goName = "Go"

type module struct {
	Path, Version, Dir string
	Main               bool
}

// listedPackage is a package, as "go list" describes it.
type listedPackage struct {
	Dir, Root  string
	Module     *module // nil for a package of the standard library
	EmbedFiles []string
}

// A dependency is a Go module. It lists the parts of the module that are compiled into the binary. All paths are
// relative to the module's root.
type dependency struct {
	module
	folders  map[string]bool // the directories of the packages in the binary, and all their parent directories
	embedded []string
}

// dependenciesFor returns the third-party modules that are in the binary for the platform, sorted by module path.
func dependenciesFor(ctx context.Context, platform string) ([]*dependency, error) {
	packages, err := listPackages(ctx, platform)
	if err != nil {
		return nil, err
	}
	dependencies := map[string]*dependency{}
	for _, p := range packages {
		m := p.Module
		if m == nil {
			m = &module{Path: goName, Version: runtime.Version(), Dir: p.Root}
		}
		if m.Main {
			continue
		}
		if dependencies[m.Path] == nil {
			dependencies[m.Path] = &dependency{module: *m, folders: map[string]bool{".": true}}
		}
		if err := dependencies[m.Path].add(p); err != nil {
			return nil, err
		}
	}
	byName := func(a, b *dependency) int { return strings.Compare(a.Path, b.Path) }
	return slices.SortedFunc(maps.Values(dependencies), byName), nil
}

func (d *dependency) add(p listedPackage) error {
	folder, err := filepath.Rel(d.Dir, p.Dir)
	if err != nil {
		return err
	}
	for _, file := range p.EmbedFiles {
		d.embedded = append(d.embedded, path.Join(folder, file))
	}
	for ; folder != "."; folder = path.Dir(folder) {
		d.folders[folder] = true
	}
	return nil
}

func listPackages(ctx context.Context, platform string) ([]listedPackage, error) {
	system, architecture, _ := strings.Cut(platform, "/")
	command := exec.CommandContext(ctx, "go", "list", "-deps", "-json=Dir,Root,Module,EmbedFiles", "./cmd/doorbuster")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("listing the packages: %w", err)
	}
	var packages []listedPackage
	decoder := json.NewDecoder(bytes.NewReader(output))
	for decoder.More() {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the list of packages: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}
