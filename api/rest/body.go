package rest

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/sale"
)

// Decode parses a JSON request body, and stores the result in the parameter "document". If a field is invalid or
// unknown, the error message contains the field's name.
func Decode(body []byte, document any) error {
	if err := checkCounts(body); err != nil {
		return err
	}
	err := json.Unmarshal(body, document, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	if len(body) == 0 {
		return Problem(http.StatusBadRequest, sale.InvalidRequest, "a JSON body is required")
	}
	semantic, wellFormed := errors.AsType[*json.SemanticError](err)
	if !wellFormed {
		cause := Truncate(strings.TrimPrefix(err.Error(), "jsontext: "))
		return Problem(http.StatusBadRequest, sale.InvalidRequest, "the body is not valid JSON: "+cause)
	}
	field := Truncate(fieldAt(semantic.JSONPointer))
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return sale.Errorf(sale.InvalidRequest, "%s is not a field of this request", field)
	case field == "":
		return sale.Errorf(sale.InvalidRequest, "the body must be a JSON object")
	case semantic.GoType == reflect.TypeFor[int64]():
		return sale.Errorf(sale.InvalidRequest, "%s must be a whole number within the allowed range", field)
	case semantic.GoType != nil && semantic.GoType.Kind() == reflect.Slice:
		return sale.Errorf(sale.InvalidRequest, "%s must be a list", field)
	case semantic.GoType != nil && (semantic.GoType.Kind() == reflect.Map || semantic.GoType.Kind() == reflect.Struct):
		return sale.Errorf(sale.InvalidRequest, "%s must be an object", field)
	default:
		return sale.Errorf(sale.InvalidRequest, "%s must be a %v", field, semantic.GoType)
	}
}

// fieldAt converts a JSON pointer to the field notation of error messages. For example, /lines/1/sku becomes
// lines[1].sku.
func fieldAt(pointer jsontext.Pointer) string {
	var field strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil && field.Len() > 0 {
			field.WriteString("[" + token + "]")
		} else {
			field.WriteString("." + token)
		}
	}
	return strings.TrimPrefix(field.String(), ".")
}

// These limits leave room for a sale with the maximum number of items.
const (
	maxListLength = 10_000
	maxTokens     = 200_000 // a token is a field name, a simple value or a bracket
)

// checkCounts refuses a JSON body that has too many values. It reads the body without storing the values. Decoding such
// a body would need hundreds of times the body's size in memory.
func checkCounts(body []byte) error {
	if len(body) <= smallRequest {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	for range maxTokens {
		if _, err := decoder.ReadToken(); err != nil {
			return nil //nolint:nilerr // the body has ended, or it has a syntax error that Decode will report
		}
		kind, length := decoder.StackIndex(decoder.StackDepth())
		if kind == '[' && length > maxListLength {
			field := cmp.Or(Truncate(fieldAt(decoder.StackPointer().Parent())), "the body")
			const detail = "%s has too many entries; no list in a request may have more than %d entries"
			return sale.Errorf(sale.InvalidRequest, detail, field, maxListLength)
		}
	}
	return sale.Errorf(sale.InvalidRequest, "the body has more than %d fields and values", maxTokens)
}
