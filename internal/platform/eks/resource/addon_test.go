package resource

import (
	"encoding/json"
	"testing"

	"dormer.dev/dormer/internal/platform/eks/inventory"
)

func TestSettingAndRestoringAValue(t *testing.T) {
	const name = "enableWindowsIpam"
	for _, c := range []struct{ before, on, back string }{
		{"", `{"enableWindowsIpam":"true"}`, "{}"},
		{`{"z":1.0,"a":{"enableWindowsIpam":"x"}}`, `{"z":1.0,"a":{"enableWindowsIpam":"x"},"enableWindowsIpam":"true"}`, ""},
		{"{\n  \"z\": 1\n}\n", "{\n  \"z\": 1,\"enableWindowsIpam\":\"true\"\n}\n", ""},
		{"\n { \"z\": [1, 2] }", "\n { \"z\": [1, 2],\"enableWindowsIpam\":\"true\" }", ""},
		{`{"enableWindowsIpam": "false", "z": 1}`, `{"enableWindowsIpam": "true", "z": 1}`, ""},
		{"# why\nenv:\n  A: \"1\" # so\n", "# why\nenv:\n  A: \"1\" # so\nenableWindowsIpam: \"true\"\n", ""},
	} {
		was, _ := inventory.ParseValues(c.before)
		on, err := setValues(c.before, inventory.AddOnValues{name: json.RawMessage(`"true"`)})
		if on != c.on || err != nil || !inventory.ValueIsOn(on, name) || inventory.ValueIsOn(c.before, name) {
			t.Errorf("%q became %q, %v", c.before, on, err)
		}
		if back, _ := setValues(on, inventory.AddOnValues{name: was[name]}); back != c.before && back != c.back {
			t.Errorf("%q came back as %q", c.before, back)
		}
	}
	if first, _ := setValues(`{"a":1, "b":2}`, inventory.AddOnValues{"a": nil}); first != `{ "b":2}` {
		t.Errorf("without its first member: %q", first)
	}
	if _, err := setValues("- a list", inventory.AddOnValues{name: nil}); err == nil {
		t.Error("a list was taken for values")
	}
}
