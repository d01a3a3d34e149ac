// Command withservers runs another command, usually "go test", with temporary Redis and MySQL servers. withservers also
// builds doorbuster with the race detector. The other command receives the servers' addresses and the binary's path in
// environment variables.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sync/errgroup"

	"doorbuster/test/servers"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withservers:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "doorbuster-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var binary string
	var building errgroup.Group
	building.Go(func() (err error) {
		binary, err = servers.Build(ctx, dir, "-race")
		return err
	})
	redis, err := servers.StartRedis(ctx, dir)
	if err != nil {
		return err
	}
	defer redis.Close()
	mysql, err := servers.StartMySQL(ctx, dir, servers.FastMySQLArgs()...)
	if err != nil {
		return err
	}
	defer mysql.Close()
	if err := printVersions(ctx, mysql, redis); err != nil {
		return err
	}
	if err := building.Wait(); err != nil {
		return err
	}

	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	command.Env = append(os.Environ(),
		"DOORBUSTER_TEST_MYSQL_DSN="+mysql.DSN(),
		"DOORBUSTER_TEST_REDIS_URL="+redis.URL(),
		"DOORBUSTER_TEST_BINARY="+binary,
	)
	return command.Run()
}

func printVersions(ctx context.Context, mysql *servers.MySQL, redis *servers.Redis) error {
	var version string
	if err := mysql.Root.GetContext(ctx, &version, "SELECT VERSION()"); err != nil {
		return err
	}
	info := redis.Client.InfoMap(ctx, "server").Val()["Server"]
	fmt.Printf("MySQL %s; Redis %s %s\n", version, info["redis_version"], info["valkey_version"])
	return nil
}
