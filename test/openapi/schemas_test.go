package openapi_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

// constants returns the values of all string constants of a type, by searching the source code of the packages.
func constants(t *testing.T, typeName string, packages ...string) (values []string) {
	declaration := regexp.MustCompile(`(?m)^(?:\t|const )\w+ +(?:sale\.)?` + typeName + ` = "([^"]+)"`)
	for _, name := range packages {
		for _, file := range rig.Must(filepath.Glob("../../" + name + "/*.go"))(t) {
			source := string(rig.Must(os.ReadFile(file))(t))
			for _, match := range declaration.FindAllStringSubmatch(source, -1) {
				values = append(values, match[1])
			}
		}
	}
	rig.Equal(t, "there are constants", len(values) > 0, true)
	return values
}

func sorted(values []string) string { return strings.Join(slices.Sorted(slices.Values(values)), " ") }

func TestEveryErrorCodeAndEventTypeIsListed(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	codes := slices.DeleteFunc(constants(t, "Code", "sale", "api/rest"), func(code string) bool {
		return code == string(sale.Rejected) // this code is only used as a failed order's reason
	})
	for _, caller := range []rig.Caller{shop.Backend, shop.Admin} {
		listed := newListener(t, caller).Components.Schemas["Problem"].Properties["code"].Enum
		rig.Equal(t, "codes", sorted(listed), sorted(codes))
	}

	events := slices.DeleteFunc(constants(t, "Kind", "sale"), func(kind string) bool {
		return sale.TypeSet(sale.Kind(kind)) == 0
	})
	listed := newListener(t, shop.Backend).Components.Schemas["Event"].Properties["type"].Enum
	rig.Equal(t, "types of event", sorted(listed), sorted(events))
}

func TestNoListIsNullable(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	for _, caller := range []rig.Caller{shop.Backend, shop.Admin} {
		schemas := newListener(t, caller).Components.Schemas
		rig.Equal(t, "the type of a list of orders", schemas["Orders"].Properties["orders"].Type == "array", true)
		for name, s := range schemas {
			for field, property := range s.Properties {
				types, _ := property.Type.([]any)
				if slices.Contains(types, "array") {
					t.Errorf("%s.%s is one of %v", name, field, types)
				}
			}
		}
	}
}
