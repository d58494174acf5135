package plan

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"dormer.dev/dormer/internal/cluster"
)

func TestSavedPlansAreReadInEveryEncoding(t *testing.T) {
	for _, file := range []string{"plan-v1.json", "plan-v2.json"} {
		text := string(read(t, file))
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		for form, data := range map[string]string{"as saved": text, "CRLF": crlf, "BOM": "\ufeff" + text, "UTF-16LE": little, "UTF-16BE": big} {
			saved, err := ReadSaved(file, strings.NewReader(data))
			if err != nil {
				t.Fatalf("%s: %v", form, err)
			}
			if diff := cmp.Diff(cluster.YAML([]byte(text)), cluster.YAML(cluster.JSON(saved))); diff != "" {
				t.Errorf("%s, %s:\n%s", file, form, diff)
			}
		}
	}
}

// The first release reads only version 1, and would take a removal of that version for a plan to apply.
func TestOnlyARemovalHasTheSecondVersion(t *testing.T) {
	for want, removal := range map[int]*Removal{1: nil, 2: {All: true}} {
		data, err := New().Save(Saved{ClusterID: "a", Config: []byte("{}"), Remove: removal})
		if err != nil {
			t.Fatal(err)
		}
		saved, err := ReadSaved("f", bytes.NewReader(data))
		if err != nil || saved.Version != want {
			t.Errorf("want version %d, got %+v, %v", want, saved, err)
		}
	}
}

func TestWhatIsNotASavedPlan(t *testing.T) {
	const start = `{"kind": "Plan", "clusterID": "a", "config": {}, `
	for _, c := range []struct{ text, want string }{
		{`{"kind": "Plan", "version": 3}`, "format version 3"},
		{`kind: WindowsNodes`, "not a plan"},
		{`{"kind": "List"}`, "not a plan"},
		{``, "not a plan"},
		{start + `"version": 1, "steps": [`, "not a plan"},
		{start + `"version": 1, "steps": []} {}`, "not a plan"},
		{`{"kind": "Plan", "version": 1}`, "not a complete plan"},
		{start + `"version": 1}`, "not a complete plan"},
		{start + `"version": 1, "steps": [null]}`, "not a complete plan"},
		{start + `"version": 1, "steps": [{}]}`, "not a complete plan"},
		{start + `"version": 2, "steps": []}`, "not a complete plan"},
		{start + `"version": 1, "steps": [], "remove": {"all": true}}`, "not a complete plan"},
		{strings.Repeat(" ", maxSavedSize+1), "larger than 16 MiB"},
		{start + `"version": 1, "steps": [` + strings.Repeat("{},", maxSavedObjects) + "{}]}", "objects"},
	} {
		if _, err := ReadSaved("f", strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.100s: want %q, got %v", c.text, c.want, err)
		}
	}
}
