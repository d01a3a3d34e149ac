// This program creates the fixture (the test data) of the previous release in ../testdata. It runs several sales with
// that release's binary, and then saves the contents of MySQL and Redis. Run the program from the repository root:
//
//	scripts/with-tools redis mysql mysql-client -- go run ./test/release/record
//
// The program uses plain HTTP and none of the current API types, so that it stays compatible with the old binary.
package main

import (
	"context"
	"log"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/test/release"
	"doorbuster/test/servers"
)

const folder = "test/release/testdata/" + release.Commit + "/"

func main() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "doorbuster-fixture-"))
	defer os.RemoveAll(dir)
	redis := must(servers.StartRedis(ctx, dir))
	defer redis.Close()
	// Use a collation that both MySQL and MariaDB support. MariaDB does not support MySQL's default collation.
	collation := []string{"--character-set-server=utf8mb4", "--collation-server=utf8mb4_general_ci"}
	mysql := must(servers.StartMySQL(ctx, dir, collation...))
	defer mysql.Close()

	s := startShop(ctx, redis, servers.Installation{
		Binary:   must(release.Build(ctx, dir)),
		Dir:      dir,
		DSN:      must(servers.NewDatabase(ctx, mysql.DSN())),
		RedisURL: redis.URL(),
	})
	s.runSales()

	told := must(json.Marshal(s.told, json.Deterministic(true), jsontext.WithIndent("  ")))
	check(os.WriteFile(folder+"told.json", append(told, '\n'), 0o644))
	check(os.WriteFile(folder+"mysql.sql", dumpMySQL(ctx, s.installation.DSN), 0o644))
	check(os.WriteFile(folder+"redis.txt", dumpRedis(ctx, redis.Client), 0o644))
}

// The check function panics if err is not nil. Unlike an exit, a panic runs the deferred calls in main, which stop the
// servers.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
