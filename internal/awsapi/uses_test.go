package awsapi

import (
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// useOfAll finds the item type, the service and the call in a use of All.
var useOfAll = regexp.MustCompile(`awsapi\.All\[(?:\w+\.)?(\w+)\]\(\w+, [\w.]+\.(\w+)\.(\w+),`)

// All finds a page's list and its token by reflection, so the compiler accepts a wrong item type, or a call that has no pages.
func TestEveryUseOfAllFitsItsCall(t *testing.T) {
	product, checked := os.DirFS(".."), 0
	err := fs.WalkDir(product, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := fs.ReadFile(product, path)
		uses := useOfAll.FindAllStringSubmatch(string(code), -1)
		if len(uses) != strings.Count(string(code), "awsapi.All[") {
			t.Errorf("%s uses All in a form that this test cannot read", path)
		}
		for _, use := range uses {
			checkUse(t, use[1], use[2], use[3])
			checked++
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d uses: %v", checked, err)
	}
}

func checkUse(t *testing.T, item, serviceName, callName string) {
	service, _ := reflect.TypeFor[Client]().FieldByName(serviceName)
	call, _ := service.Type.Elem().FieldByName(callName)
	input, output := call.Type.In(1).Elem(), call.Type.Out(0).Elem()
	matching := 0
	for field := range output.Fields() {
		if field.Type.Kind() == reflect.Slice && field.Type.Elem().Name() == item {
			matching++
		}
	}
	if matching != 1 {
		t.Errorf("%s has %d lists of %s, want 1", output, matching, item)
	}
	for _, message := range []reflect.Type{input, output} {
		if pageToken(reflect.New(message).Interface()) == nil {
			t.Errorf("%s has no pagination token", message)
		}
	}
}
