package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// supplements is the path of a directory with extra licence files. They are needed for Go modules that embed JavaScript
// code but not the code's licence. Each such module has a subdirectory whose name includes the module's version. So
// after a module upgrade, the old version's licences are not used by mistake.
const supplements = "scripts/notices/supplements"

var (
	licenceName = regexp.MustCompile(`(^|[/.])(LICEN[CS]E|COPYING|NOTICE|PATENTS)[^/]*$`)
	packageName = regexp.MustCompile(`.*node_modules/((?:@[^/]+/)?[^/]+)/`)
)

type notice struct{ title, text string }

// notices returns the licences and notices that must be shipped with the dependency. It returns an error if a licence
// is missing.
func (d *dependency) notices() ([]notice, error) {
	files := os.DirFS(d.Dir)
	code, err := licencesIn(files, slices.Sorted(maps.Keys(d.folders))...)
	if err != nil {
		return nil, err
	}
	if len(code) == 0 {
		return nil, errors.New("the module has no licence file")
	}
	embedsScripts := slices.ContainsFunc(d.embedded, func(file string) bool { return path.Ext(file) == ".js" })
	if !embedsScripts {
		return code, nil
	}
	scripts, err := d.scriptLicences(files)
	if err != nil {
		return nil, err
	}
	bundled, err := d.bundledPackages(files)
	if err != nil {
		return nil, err
	}
	list := notice{title: "JavaScript packages bundled in this module", text: strings.Join(bundled, "\n")}
	return append(slices.Concat(code, scripts), list), nil
}

// scriptLicences returns the licences of the module's embedded JavaScript. If the module embeds no licence file, the
// licences are read from the supplements directory.
func (d *dependency) scriptLicences(files fs.FS) ([]notice, error) {
	embedded, err := readLicences(files, d.embedded)
	if err != nil || len(embedded) > 0 {
		return embedded, err
	}
	folder := path.Join(supplements, d.Path+"@"+d.Version)
	supplement, err := licencesIn(os.DirFS(folder), ".")
	if err != nil || len(supplement) == 0 {
		problem := fmt.Errorf("the module embeds JavaScript without its licences; add them to %s", folder)
		return nil, errors.Join(problem, err)
	}
	return supplement, nil
}

// bundledPackages returns the names of the npm packages that appear in the module's embedded source maps.
func (d *dependency) bundledPackages(files fs.FS) ([]string, error) {
	names := map[string]bool{}
	for _, file := range d.embedded {
		if !strings.HasSuffix(file, ".js.map") {
			continue
		}
		text, err := fs.ReadFile(files, file)
		if err != nil {
			return nil, err
		}
		var sourceMap struct{ Sources []string }
		if err := json.Unmarshal(text, &sourceMap); err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
		for _, source := range sourceMap.Sources {
			if match := packageName.FindStringSubmatch(source); match != nil {
				names[match[1]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

func licencesIn(files fs.FS, folders ...string) ([]notice, error) {
	var names []string
	for _, folder := range folders {
		entries, err := fs.ReadDir(files, folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() {
				names = append(names, path.Join(folder, entry.Name()))
			}
		}
	}
	return readLicences(files, names)
}

// readLicences reads the licences and notices among the given files. It recognises them by their file names.
func readLicences(files fs.FS, names []string) ([]notice, error) {
	var notices []notice
	for _, name := range names {
		if !licenceName.MatchString(name) {
			continue
		}
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		notices = append(notices, notice{title: name, text: string(text)})
	}
	return notices, nil
}
