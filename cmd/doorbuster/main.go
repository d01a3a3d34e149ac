// Command doorbuster is the flash-sale order service, and the tools that go with it.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"doorbuster/cmd/doorbuster/app"
)

// version is set by the linker in a release.
var version string

type commands struct {
	Version kong.VersionFlag `help:"Print the version"`

	Demo   demoCommand   `cmd:"" group:"Run" help:"Hold a sample sale on embedded engines, and stay up to be explored"`
	Serve  serveCommand  `cmd:"" group:"Run" help:"Run the door, the admin listener and a worker"`
	API    apiCommand    `cmd:"" group:"Run" help:"Run the door and the admin listener"`
	Worker workerCommand `cmd:"" group:"Run" help:"Run a worker" set:"admin_listen="`

	Sale  saleCommands  `cmd:"" group:"Operate" help:"Create, steer and export sales"`
	Order orderCommands `cmd:"" group:"Operate" help:"Find and cancel orders"`
	Buyer buyerCommands `cmd:"" group:"Operate" help:"Erase a buyer"`
	Token tokenCommand  `cmd:"" group:"Operate" help:"Make a buyer token, for trying things"`

	Doctor   doctorCommand   `cmd:"" group:"Check" help:"Check a deployment before a sale"`
	Rehearse rehearseCommand `cmd:"" group:"Check" help:"Send a crowd to a throwaway sale on your own deployment"`
	Draw     drawCommands    `cmd:"" group:"Check" help:"Check a draw, as anyone may"`
	Audit    auditCommand    `cmd:"" group:"Check" help:"Check orders against counters, journal and gate"`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:]))
}

func run(ctx context.Context, args []string) int {
	parser := kong.Must(&commands{},
		kong.Name("doorbuster"),
		kong.Description("The order path of a flash sale."),
		kong.Vars(app.HelpTexts()),
		kong.Vars{
			"version":        "doorbuster " + versionName(),
			"admin_listen":   "127.0.0.1:8081", // the default, which the worker command sets to none
			"admin_key_help": "The admin key or, for reading, the viewer key",
		},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "doorbuster:", err)
		return exitUsage
	}
	if err := command.Run(); err != nil {
		message, code := messageAndExitCode(err)
		fmt.Fprintln(os.Stderr, "doorbuster:", message)
		return code
	}
	return 0
}

func versionName() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}
