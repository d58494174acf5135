package inventory

import (
	"reflect"
	"testing"
)

// A field without a tag would enter every bundle, though it may contain a secret or a user's tags.
func TestEveryFactSaysWhetherABundleStoresIt(t *testing.T) {
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			check(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				tag := field.Tag.Get("json")
				if field.IsExported() && !field.Anonymous && tag == "" {
					t.Errorf("%s.%s has no json tag", typ, field.Name)
				}
				if field.IsExported() && tag != "-" {
					check(field.Type)
				}
			}
		}
	}
	check(reflect.TypeFor[Facts]())
}
