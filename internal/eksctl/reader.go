package eksctl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
)

const notSupported = "dormer does not support this setting"

// reader reads the values of a ClusterConfig. It records which fields were read, so that finish can report all others.
type reader struct {
	read map[*config.Value][]string
	// origins maps a field of dormer's configuration to the value that it came from.
	origins  map[string]value
	problems []config.Problem
	failed   map[string]bool
	notes    []note
}

// note is a message for the user, with the fields that caused it.
type note struct {
	text   string
	fields []string
}

func (r *reader) note(text string, about ...value) {
	i := slices.IndexFunc(r.notes, func(n note) bool { return n.text == text })
	if i < 0 {
		i = len(r.notes)
		r.notes = append(r.notes, note{text: text})
	}
	for _, v := range about {
		r.notes[i].fields = append(r.notes[i].fields, v.Field)
	}
}

func (r *reader) formatNotes() (notes []string) {
	for _, n := range r.notes {
		if len(n.fields) > 0 {
			n.text = strings.Join(lists.Unique(n.fields), ", ") + ": " + n.text
		}
		notes = append(notes, n.text)
	}
	return notes
}

// validate runs dormer's own validation, and reports each problem at the eksctl value that caused it.
func (r *reader) validate(c *config.Config) {
	lines := map[string]int{}
	for field, v := range r.origins {
		lines[field] = v.Line
	}
	for _, problem := range c.Complete(lines) {
		field := problem.Field
		for r.origins[field].Value == nil {
			field = field[:max(0, strings.LastIndexAny(field, ".["))]
		}
		v := r.origins[field]
		// In a list, the item has its own line.
		item := lists.First(v.Items, func(item *config.Value) bool {
			return v.Shape == config.List && strings.HasPrefix(problem.Message, strconv.Quote(item.Text))
		})
		v.Value = cmp.Or(item, v.Value)
		v.fail(problem.Message)
	}
}
