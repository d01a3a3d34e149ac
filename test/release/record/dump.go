package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os/exec"
	"slices"
	"strconv"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"

	"doorbuster/test/servers"
)

func dumpMySQL(ctx context.Context, dsn string) []byte {
	config := must(mysql.ParseDSN(dsn))
	dump := exec.CommandContext(ctx, "mysqldump", "--no-defaults", "--host=127.0.0.1", "--user=root",
		"--port="+servers.Port(config.Addr), "--single-transaction", "--hex-blob", "--compact",
		"--skip-extended-insert", config.DBName)
	return must(dump.Output())
}

// dumpRedis returns Redis commands that recreate every key. Unlike an RDB snapshot, these commands work on any Redis or
// Valkey version.
func dumpRedis(ctx context.Context, client *redis.Client) (dump []byte) {
	write := func(command string, words ...string) {
		dump = strconv.AppendQuote(dump, command)
		for _, word := range words {
			dump = strconv.AppendQuote(append(dump, ' '), word)
		}
		dump = append(dump, '\n')
	}
	for _, key := range slices.Sorted(slices.Values(must(client.Keys(ctx, "*").Result()))) {
		switch kind := must(client.Type(ctx, key).Result()); kind {
		case "none": // the key has just expired
			continue
		case "string":
			write("SET", key, must(client.Get(ctx, key).Result()))
		case "hash":
			fields := must(client.HGetAll(ctx, key).Result())
			for _, field := range slices.Sorted(maps.Keys(fields)) {
				write("HSET", key, field, fields[field])
			}
		case "list":
			for _, element := range must(client.LRange(ctx, key, 0, -1).Result()) {
				write("RPUSH", key, element)
			}
		case "set":
			for _, member := range must(client.SMembers(ctx, key).Result()) {
				write("SADD", key, member)
			}
		case "zset":
			for _, z := range must(client.ZRangeWithScores(ctx, key, 0, -1).Result()) {
				write("ZADD", key, strconv.FormatFloat(z.Score, 'f', -1, 64), fmt.Sprint(z.Member))
			}
		default:
			log.Panicf("the key %s has the unsupported type %s", key, kind)
		}
		if lifetime := must(client.PTTL(ctx, key).Result()); lifetime > 0 {
			write("PEXPIRE", key, strconv.FormatInt(lifetime.Milliseconds(), 10))
		}
	}
	return dump
}
