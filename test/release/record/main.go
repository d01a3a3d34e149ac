// Command record makes the last release's fixture in ../testdata: it takes the released binary through its sales,
// and saves what that leaves in MySQL and Redis. Run it from the repository's top:
//
//	scripts/with-tools redis mysql mysql-client -- go run ./test/release/record
//
// It speaks plain HTTP and uses none of today's types, so that it goes on fitting the release.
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
	// MariaDB knows this collation too, unlike MySQL's default.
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

// check panics, so that main's deferred calls stop the servers.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
