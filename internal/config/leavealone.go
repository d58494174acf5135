package config

import (
	"regexp"
	"strings"
)

// AllowedLeaveAlone is the advice for an invalid entry of leaveAlone.
const AllowedLeaveAlone = "use namespace/name, namespace/* or Kind/namespace/name"

var leaveAloneEntry = regexp.MustCompile(`^(?:([A-Za-z][A-Za-z0-9]*)/)?([a-z0-9-]+)/([a-z0-9.-]+|\*)$`)

// Workloads is the set of workloads that one entry of leaveAlone names.
type Workloads struct {
	// Kind and Name are empty if they match anything.
	Kind, Namespace, Name string
}

// ParseLeaveAlone reads an entry of leaveAlone, and reports whether it is valid.
func ParseLeaveAlone(entry string) (Workloads, bool) {
	parts := leaveAloneEntry.FindStringSubmatch(entry)
	if parts == nil {
		return Workloads{}, false
	}
	return Workloads{Kind: parts[1], Namespace: parts[2], Name: strings.TrimSuffix(parts[3], "*")}, true
}

// HasKind reports whether the set includes a kind. It ignores case, as kubectl does.
func (w Workloads) HasKind(kind string) bool { return w.Kind == "" || strings.EqualFold(w.Kind, kind) }

// Has reports whether a workload is in the set. A manifest without a namespace is matched by its name.
func (w Workloads) Has(kind, namespace, name string) bool {
	if w.Name == "" {
		return w.HasKind(kind) && w.Namespace == namespace
	}
	return w.HasKind(kind) && w.Name == name && (w.Namespace == namespace || namespace == "")
}
