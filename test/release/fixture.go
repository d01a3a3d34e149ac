package release

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
)

// The program in the folder record made these files.
var (
	//go:embed testdata/mysql.sql
	mysqlDump string
	//go:embed testdata/redis.txt
	redisDump string
	//go:embed testdata/told.json
	toldJSON []byte
)

// Told is what the release had told its callers when it left the fixture behind.
type Told struct {
	// Door and Admin have the answers to GET requests, by path. None is about a sale with queued orders.
	Door  map[string]string
	Admin map[string]string
	// Cursor is the feed's cursor from the middle of the sale "spring". Door has what comes after it.
	Cursor string
	// Delivered has the ids of the events that the webhook's receiver took.
	Delivered []string
	// Queued has the answers to the orders that were accepted and not yet recorded, by where Redis has them.
	Queued map[string]string
}

// ReadTold returns what the release had told its callers.
func ReadTold() (told Told, err error) {
	err = json.Unmarshal(toldJSON, &told)
	return told, err
}

// LoadMySQL fills an empty database with the fixture.
func LoadMySQL(ctx context.Context, dsn string) error {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return err
	}
	config.MultiStatements = true
	db, err := sql.Open("mysql", config.FormatDSN())
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, mysqlDump)
	return err
}

// LoadRedis fills an empty Redis with the fixture. Each line of the dump is a command in quoted words.
func LoadRedis(ctx context.Context, client redis.UniversalClient) error {
	for line := range strings.Lines(redisDump) {
		var command []any
		for line != "" {
			quoted, err := strconv.QuotedPrefix(line)
			if err != nil {
				return fmt.Errorf("reading %.40q: %w", line, err)
			}
			word, err := strconv.Unquote(quoted)
			if err != nil {
				return err
			}
			command = append(command, word)
			line = strings.TrimSpace(line[len(quoted):])
		}
		if err := client.Do(ctx, command...).Err(); err != nil {
			return err
		}
	}
	return nil
}
