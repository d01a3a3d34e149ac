// The "notices" program prints the licences of everything that is built into doorbuster for one platform. This includes
// Go, the libraries, and the web pages that the libraries embed.
//
// Run the program from the repository root, for example with "go run ./scripts/notices linux/amd64".
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

const preface = `Doorbuster includes the third-party software below. Each part is unchanged and has its own licence.
"go mod download NAME@VERSION" fetches a library's source.
`

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 1 || !strings.Contains(args[0], "/") {
		return errors.New("pass exactly one platform as the argument, such as linux/amd64")
	}
	dependencies, err := dependenciesFor(ctx, args[0])
	if err != nil {
		return err
	}
	out := bytes.NewBufferString(preface)
	for _, d := range dependencies {
		notices, err := d.notices()
		if err != nil {
			return fmt.Errorf("%s: %w", d.Path, err)
		}
		fmt.Fprintf(out, "\n######## %s %s\n", d.Path, d.Version)
		if d.Path != goName {
			fmt.Fprintf(out, "\nSource: go mod download %s@%s\n", d.Path, d.Version)
		}
		for _, n := range notices {
			fmt.Fprintf(out, "\n-------- %s\n\n%s\n", n.title, strings.Trim(n.text, "\n"))
		}
	}
	_, err = out.WriteTo(os.Stdout)
	return err
}
