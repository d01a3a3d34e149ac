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

// A Fixture identifies the test data written by one release. Its value is the Git commit of that release. To create the
// test data of the previous release, run the command in test/release/record.
type Fixture string

// These are the fixtures. The number in each name is the version of the storage format in that fixture.
const (
	Version1 Fixture = "886c0ec"
	Version2 Fixture = "0a9223c"
)

func (f Fixture) read(name string) ([]byte, error) {
	return files.ReadFile("testdata/" + string(f) + "/" + name)
}

// Responses contains the HTTP responses and webhook events that the old release sent while the fixture was created.
type Responses struct {
	// Door and Admin contain the response bodies of GET requests to the public and the admin HTTP server, keyed by
	// path. A sale is included only if all of its accepted orders were already recorded.
	Door  map[string]string
	Admin map[string]string
	// Cursor is a pagination cursor. It points to an event in the middle of the event list of the sale "spring". The
	// field Door includes the response to a request that used this cursor.
	Cursor string
	// Delivered contains the IDs of the events that the webhook receiver accepted.
	Delivered []string
	// Queued contains the door's responses for the orders that were accepted but not yet recorded. Such an order can be
	// stored in the gate, in a receipt, or in a task of the task queue. The map key describes where the order is
	// stored. For example, the key "a gate alone" means that the order exists only in the gate.
	Queued map[string]string
}

// ReadResponses reads the fixture's recorded responses and events from told.json.
func (f Fixture) ReadResponses() (told Responses, err error) {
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

// LoadRedis fills an empty Redis with the fixture. Each line of the dump is one Redis command, with each argument
// written as a quoted Go string.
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
