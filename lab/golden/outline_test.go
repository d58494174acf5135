package golden

import (
	"encoding/json"
	"fmt"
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
	Impact       impact          `json:"impact"`
	Inputs       json.RawMessage `json:"inputs,omitempty"`
	OnManagement bool            `json:"onManagement,omitempty"`

	Description string                                   `json:"description,omitempty"`
	Reason      string                                   `json:"reason,omitempty"`
	Changes     []struct{ Object, Before, After string } `json:"changes,omitempty"`
}

type impact struct {
	Effect    string     `json:"effect"`
	Pods      int        `json:"pods,omitempty"`
	Consent   []string   `json:"consent,omitempty"`
	Workloads []workload `json:"workloads,omitempty"`
}

type workload struct {
	Object                     struct{ Kind, Namespace, Name string }
	Pods, Ready, ReadyAtWorst  int
	Interrupted                bool
	Outage, Stranded, DataLoss string
}

// MarshalJSON keeps a step's line short. The reasons are in the text.
func (w workload) MarshalJSON() ([]byte, error) {
	return json.Marshal(fmt.Sprintf("%s: %d of %d ready", w.Object.Name, w.ReadyAtWorst, w.Ready))
}

// parsePlan returns nil for a command that failed before it had a plan.
func parsePlan(t *testing.T, output string) *document {
	if output == "" {
		return nil
	}
	var plan document
	decoder := json.NewDecoder(strings.NewReader(output))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&plan); err != nil || decoder.More() {
		t.Fatalf("want one JSON document (%v), got:\n%s", err, output)
	}
	return &plan
}

// outlineBeside returns what only the JSON shows. It checks that the rest is also in the text, and does not repeat it.
func (d *document) outlineBeside(t *testing.T, text string) string {
	if d == nil {
		t.Fatal("-o json printed nothing")
	}
	phrases := append([]string{d.Cluster.Server, d.Cluster.Kubernetes}, d.Notes...)
	for _, s := range d.Steps {
		phrases = append(phrases, s.ID, s.Description, s.Reason)
		for _, w := range s.Impact.Workloads {
			phrases = append(phrases, w.Outage, w.Stranded, w.DataLoss)
		}
		for _, change := range s.Changes {
			phrases = append(phrases, change.Object)
		}
	}
	wantPhrases(t, text, phrases...)
	return "\nWith -o json:\n" + d.outline(t)
}

// outlineOfRefusal also gives the notes. The blockers must be in the error, so they are not repeated.
func (d *document) outlineOfRefusal(t *testing.T, refusal string) string {
	if d == nil {
		return ""
	}
	for _, blocker := range d.Blockers {
		wantPhrases(t, refusal, blocker.Problem, blocker.Fix)
	}
	outline := "\n" + d.outline(t)
	for _, note := range d.Notes {
		outline += "note: " + note + "\n"
	}
	return outline
}

// outline has a line for each step, with its place in the order and its impact.
func (d *document) outline(t *testing.T) string {
	lines := []string{"versions: " + compact(t, d.Versions)}
	for _, s := range d.Steps {
		s.Description, s.Reason, s.Changes = "", "", nil
		lines = append(lines, compact(t, s))
	}
	lines = append(lines, compact(t, struct {
		Notes    int `json:"notes"`
		Blockers int `json:"blockers"`
		Later    int `json:"later,omitempty"`
	}{len(d.Notes), len(d.Blockers), d.Later}))
	return strings.Join(lines, "\n") + "\n"
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	text = oneLine(text)
	for _, phrase := range phrases {
		if !strings.Contains(text, oneLine(phrase)) {
			t.Errorf("the JSON says %q, and the text does not", phrase)
		}
	}
}

func compact[T any](t *testing.T, value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
