// Command doorbuster runs the flash-sale order service. It is also the command-line tool for managing sales.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"doorbuster/internal/trust"

	"github.com/alecthomas/kong"
)

// In a release build, the linker sets this variable.
var version string

//nolint:lll // A struct tag cannot be split across lines.
type commands struct {
	Version kong.VersionFlag `help:"Print the version of Doorbuster and exit"`

	Demo   demoCommand   `cmd:"" group:"Run" help:"Run sample sales without installing MySQL or Redis, then keep running so that you can explore"`
	Serve  serveCommand  `cmd:"" group:"Run" help:"Run the whole service: the door (the public HTTP server), the admin listener (the HTTP server for operators) and a worker. If DOORBUSTER_SHOP_URL is set, also run the shop"`
	API    apiCommand    `cmd:"" group:"Run" help:"Run the door (the public HTTP server) and the admin listener (the HTTP server for operators), without a worker"`
	Worker workerCommand `cmd:"" group:"Run" help:"Run a worker, which records accepted orders, expires unpaid orders, makes draws and sends webhooks" set:"admin_listen="`
	Shop   shopCommand   `cmd:"" group:"Run" help:"Run Doorbuster's own shop, which shows the sales, signs buyers in, sends mails and takes payments with Stripe" set:"admin_listen="`

	Sale  saleCommands  `cmd:"" group:"Operate" help:"Create, change, inspect and export sales"`
	Order orderCommands `cmd:"" group:"Operate" help:"List, find, change and cancel orders, and record their payments and refunds"`
	Buyer buyerCommands `cmd:"" group:"Operate" help:"Block a buyer in all sales, or erase a buyer's personal data"`
	Token tokenCommand  `cmd:"" group:"Operate" help:"Print a signed buyer token (JWT), so that you can try the API as that buyer"`

	Doctor   doctorCommand   `cmd:"" group:"Check" help:"Look for problems in your deployment before a sale, and show how to fix them"`
	Rehearse rehearseCommand `cmd:"" group:"Check" help:"Run a load test against your deployment, using a temporary sale and simulated buyers"`
	Draw     drawCommands    `cmd:"" group:"Check" help:"Verify the result of a draw (a raffle)"`
	Audit    auditCommand    `cmd:"" group:"Check" help:"Check that a sale's orders, stock counters, journal and gate are consistent in MySQL and Redis"`
}

func main() {
	trust.ExtendHTTP()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // after the first signal, a second signal kills the process immediately
	os.Exit(run(ctx, os.Args[1:]))
}

func run(ctx context.Context, args []string) int {
	parser := kong.Must(&commands{},
		kong.Name("doorbuster"),
		kong.Description("Doorbuster takes the orders of a flash sale, and never sells more than you have."),
		kong.Vars{
			"version": "doorbuster " + versionName(),
			// The default for --admin-listen. The commands "worker" and "shop" override this default with "", which
			// turns the listener off.
			"admin_listen": "127.0.0.1:8081",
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
