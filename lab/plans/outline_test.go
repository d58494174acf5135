package plans

import (
	"encoding/json"
	"strings"
	"testing"
)

// document is the JSON of a plan as docs/commands.md gives it. It uses none of the product's types,
// so that renaming a field there fails here.
type document struct {
	Cluster  struct{ ID, Server, Kubernetes string }
	Versions map[string]string
	Steps    []step
	Later    int
	Notes    []string
	Blockers []struct{ Problem, Fix string }
}

type step struct {
	ID           string          `json:"id"`
	Needs        []string        `json:"needs,omitempty"`
	Impact       json.RawMessage `json:"impact"`
	Inputs       json.RawMessage `json:"inputs,omitempty"`
	OnManagement bool            `json:"onManagement,omitempty"`

	Description string                                   `json:"description,omitempty"`
	Reason      string                                   `json:"reason,omitempty"`
	Changes     []struct{ Object, Before, After string } `json:"changes,omitempty"`
}

// outline gives a line for each step with what only the JSON shows. The rest must be in the text too, so it is not repeated.
func outline(t *testing.T, output string, text result) string {
	if output == "" && text.stdout == "" {
		return ""
	}
	var plan document
	decoder := json.NewDecoder(strings.NewReader(output))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&plan); err != nil || decoder.More() {
		t.Fatalf("want one JSON document (%v), got:\n%s", err, output)
	}
	lines := []string{"", "With -o json:", "versions: " + compact(t, plan.Versions)}
	phrases := append([]string{plan.Cluster.Server, plan.Cluster.Kubernetes}, plan.Notes...)
	for _, s := range plan.Steps {
		phrases = append(phrases, s.ID, s.Description, s.Reason)
		for _, change := range s.Changes {
			phrases = append(phrases, change.Object)
		}
		s.Description, s.Reason, s.Changes = "", "", nil
		lines = append(lines, compact(t, s))
	}
	for _, blocker := range plan.Blockers {
		phrases = append(phrases, blocker.Problem, blocker.Fix)
	}
	whole := oneLine(text.stdout + text.stderr)
	for _, phrase := range phrases {
		if !strings.Contains(whole, oneLine(phrase)) {
			t.Errorf("the JSON says %q, and the text does not", phrase)
		}
	}
	lines = append(lines, compact(t, struct {
		Notes    int `json:"notes"`
		Blockers int `json:"blockers"`
		Later    int `json:"later,omitempty"`
	}{len(plan.Notes), len(plan.Blockers), plan.Later}))
	return strings.Join(lines, "\n") + "\n"
}

func compact[T any](t *testing.T, value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
