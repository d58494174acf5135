package eksctl

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
)

const leaveAloneFlag = "leave-alone"

// leaveAlone reads the leave-alone annotation and flag. eksctl ignores annotations, so the file stays valid for eksctl.
func (t *translation) leaveAlone(annotations *config.Value) []string {
	var entries []string
	add := func(from *config.Value, listed []string) {
		for _, entry := range listed {
			entry = strings.TrimSpace(entry)
			if _, valid := config.ParseLeaveAlone(entry); !valid {
				t.fail(from, fmt.Sprintf("%q is not allowed; %s, with commas between them", entry, config.AllowedLeaveAlone))
			}
			entries = append(entries, entry)
		}
	}
	if i := slices.IndexFunc(annotations.Items, func(v *config.Value) bool { return v.Key == placement.LeaveAloneAnnotation }); i >= 0 {
		v := annotations.Items[i]
		add(v, strings.FieldsFunc(t.text(v), func(r rune) bool { return r == ',' }))
	}
	add(&config.Value{Field: "--" + leaveAloneFlag}, t.flaggedLeaveAlone)
	return distinct(entries)
}
