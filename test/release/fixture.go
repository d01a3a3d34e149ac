package release

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
)

//go:embed testdata
var files embed.FS

// Fixture is the data of one release, and is named by the commit of that release. The program in the folder
// record makes the fixture of the last release.
type Fixture string

// The releases, by the version of the stored formats that each one wrote.
const (
	Version1 Fixture = "886c0ec"
	Version2 Fixture = "0a9223c"
)

func (f Fixture) read(name string) ([]byte, error) {
	return files.ReadFile("testdata/" + string(f) + "/" + name)
}

// Told is what the release had told its callers when it left the fixture behind.
type Told struct {
	// Door and Admin have the answers to GET requests, by path. None is about a sale with queued orders.
	Door  map[string]string
	Admin map[string]string
	// Cursor is the feed's cursor from the middle of the sale "spring". Door has what comes after it.
	Cursor string
	// Delivered has the ids of the events that the webhook's receiver took.
	Delivered []string
	// Queued has the answers to the orders that were accepted and not yet recorded, by where they are stored.
	Queued map[string]string
}

// ReadTold returns what the release had told its callers.
func (f Fixture) ReadTold() (told Told, err error) {
	toldJSON, err := f.read("told.json")
	if err != nil {
		return told, err
	}
	err = json.Unmarshal(toldJSON, &told)
	return told, err
}

// LoadMySQL fills an empty database with the fixture.
func (f Fixture) LoadMySQL(ctx context.Context, dsn string) error {
	dump, err := f.read("mysql.sql")
	if err != nil {
		return err
	}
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
	_, err = db.ExecContext(ctx, string(dump))
	return err
}

// LoadRedis fills an empty Redis with the fixture. Each line of the dump is a command in quoted words.
func (f Fixture) LoadRedis(ctx context.Context, client redis.UniversalClient) error {
	dump, err := f.read("redis.txt")
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(dump)) {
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
