package eksctl

import (
	"fmt"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
)

const leaveAloneFlag = "leave-alone"

// leaveAlone reads the leave-alone annotation and flag. eksctl ignores annotations, so the file stays valid for eksctl.
func (t *translation) leaveAlone(annotations value) []string {
	var entries []string
	add := func(from value, listed []string) {
		for _, entry := range listed {
			entry = strings.TrimSpace(entry)
			if _, valid := config.ParseLeaveAlone(entry); !valid {
				from.fail(fmt.Sprintf("%q is not allowed; %s, with commas between them", entry, config.AllowedLeaveAlone))
			}
			entries = append(entries, entry)
		}
	}
	for _, v := range annotations.children() {
		if v.Key == placement.LeaveAloneAnnotation {
			add(v, strings.FieldsFunc(v.text(), func(r rune) bool { return r == ',' }))
		}
	}
	add(value{&config.Value{Field: "--" + leaveAloneFlag}, &t.reader}, t.flaggedLeaveAlone)
	return lists.Unique(entries)
}
