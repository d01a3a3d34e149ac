// Package salelist implements the filtered and paged list of sales. The door and the admin listener both serve this
// list.
package salelist

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/api/rest"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// Sale is a sale in the list.
type Sale = ledger.ListedSale

// Parameters describes the list's parameters for the OpenAPI document.
func Parameters() []*huma.Param {
	return append([]*huma.Param{
		rest.Param("query", "state", false, "List only the sales in this state: "+
			"scheduled, open, paused, ended or closed. Separate several states with commas"),
		rest.Param(
			"query",
			"q",
			false,
			"List only the sales whose slug or title contains this text, in any letter case",
		),
		rest.Param("query", "metadata", false, "List only the sales with this entry in their metadata, as KEY:VALUE"),
	}, rest.PageParams("Without a limit, the response contains all matching sales")...)
}

// Describe returns the JSON of each of the sales.
type Describe func(ctx context.Context, sales []Sale) ([][]byte, error)

// List produces the JSON response to one request, in pieces. So a list of all sales needs little memory.
type List struct {
	reader   *ledger.Reader
	describe Describe
	filter   sale.Filter
	limit    int  // the number of sales that are read at once
	isPaged  bool // true if the response ends after one read

	cursor            string   // where the next read starts; after the first read, "" means that no sales are left
	unsent            [][]Sale // the sales that have been read but not described yet, in groups of a bounded size
	started, finished bool
	separator         string
}

// Parse validates a request. The function "parameter" returns a query parameter's value, or "" if it is absent.
func Parse(reader *ledger.Reader, parameter func(name string) string, describe Describe) (*List, error) {
	filter, filterErr := sale.ParseFilter(parameter("state"), parameter("q"), parameter("metadata"))
	limit, limitErr := rest.ParseLimit(parameter("limit"))
	list := &List{reader: reader, describe: describe, filter: filter, limit: limit, cursor: parameter("after")}
	if list.isPaged = parameter("limit") != ""; !list.isPaged {
		list.limit = rest.MaxLimit
	}
	return list, cmp.Or(filterErr, limitErr)
}

// Finished reports whether [List.Next] has returned the last piece.
func (l *List) Finished() bool { return l.finished }

// Next returns the next piece of the JSON. After the last piece, the result is empty.
func (l *List) Next(ctx context.Context) (piece []byte, err error) {
	if l.finished {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timing.Request)
	defer cancel()
	if !l.started {
		piece = []byte(`{"sales":[`)
	}
	if len(l.unsent) == 0 {
		var sales []Sale
		if sales, l.cursor, err = l.reader.SalePage(ctx, l.filter, l.cursor, l.limit); err != nil {
			return nil, err
		}
		l.unsent = slices.Collect(ledger.SplitByItems(sales))
	}
	l.started = true
	if len(l.unsent) > 0 {
		documents, err := l.describe(ctx, l.unsent[0])
		if err != nil {
			return nil, err
		}
		l.unsent = l.unsent[1:]
		for _, document := range documents {
			piece = append(append(piece, l.separator...), document...)
			l.separator = ","
		}
	}
	l.finished = len(l.unsent) == 0 && (l.isPaged || l.cursor == "")
	switch {
	case !l.finished:
		return piece, nil
	case l.cursor == "":
		return append(piece, "]}"...), nil
	}
	return fmt.Appendf(piece, `],"next":%q}`, l.cursor), nil
}

// EncodeEach converts each element of a list to a document, and returns the JSON of the documents.
func EncodeEach[From, Document any](list []From, convert func(From) Document) (documents [][]byte, err error) {
	documents = make([][]byte, len(list))
	for i, element := range list {
		if documents[i], err = json.Marshal(convert(element)); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// Size estimates how many bytes the list keeps in memory between two pieces.
func (l *List) Size() (size int) {
	for _, sales := range l.unsent {
		for i := range sales {
			size += 1<<10 + len(sales[i].Description) + len(sales[i].ImageURL) + len(sales[i].Metadata)
		}
	}
	return size
}
