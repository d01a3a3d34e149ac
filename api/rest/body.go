package rest

import (
	"errors"
	"net/http"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"doorbuster/sale"
)

// Decode reads a request's body. Its error names the field that is at fault.
func Decode(body []byte, document any) error {
	err := json.Unmarshal(body, document, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	if len(body) == 0 {
		return Problem(http.StatusBadRequest, sale.InvalidRequest, "a JSON body is required")
	}
	wrong, wellFormed := errors.AsType[*json.SemanticError](err)
	if !wellFormed {
		cause := Clip(strings.TrimPrefix(err.Error(), "jsontext: "))
		return Problem(http.StatusBadRequest, sale.InvalidRequest, "the body is not valid JSON: "+cause)
	}
	field := Clip(strings.TrimPrefix(string(wrong.JSONPointer), "/"))
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return sale.Errorf(sale.InvalidRequest, "%s is not a field of this request", field)
	case field == "":
		return sale.Errorf(sale.InvalidRequest, "the body must be a JSON object")
	case wrong.GoType == reflect.TypeFor[int64]():
		return sale.Errorf(sale.InvalidRequest, "%s must be a whole number within its range", field)
	default:
		return sale.Errorf(sale.InvalidRequest, "%s must be a %v", field, wrong.GoType)
	}
}
