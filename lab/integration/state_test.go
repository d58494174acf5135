package integration

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	ledgerObject = "ConfigMap kube-system/dormer-ledger"
	lockObject   = "Lease kube-system/dormer-lock"
	// anyToken stands for all join tokens, whose names and contents are random.
	anyToken = "Secret kube-system/bootstrap-token-"
	// templateGeneration counts the changes to a DaemonSet, so an undo does not restore it.
	templateGeneration = "deprecated.daemonset.template.generation"
)

// state describes each object that the running test has added, by name.
type state map[string]description

// description leaves out times, UIDs and versions.
type description struct {
	Content string
	// Managers has a line for each field in managedFields.
	Managers []string
	Status   string
}

// descriptions caches descriptions by the object's bytes in etcd.
var descriptions = map[string]description{}

func readState(t *testing.T) state {
	t.Helper()
	now := state{}
	for key, stored := range takeCheckpoint(t) {
		object := objectAt(key)
		switch {
		case isLock(object):
			now[object] = description{}
		case strings.HasPrefix(object, anyToken):
			now[anyToken] = description{}
		default:
			if _, seen := descriptions[stored]; !seen {
				descriptions[stored] = describe(t, object)
			}
			now[object] = descriptions[stored]
		}
	}
	return now
}

func isLock(object string) bool { return strings.HasPrefix(object, "Lease ") }

func describe(t *testing.T, object string) description {
	t.Helper()
	fields := *mustGet[map[string]json.RawMessage](t, object)
	var meta metav1.ObjectMeta
	must(t, json.Unmarshal(fields["metadata"], &meta))
	described := description{Status: string(fields["status"])}
	for _, entry := range meta.ManagedFields {
		if entry.Subresource == "" && entry.FieldsV1 != nil {
			var set fieldSet
			must(t, json.Unmarshal([]byte(toJSON(t, entry.FieldsV1)), &set))
			described.Managers = append(described.Managers, set.lines(entry.Manager+" "+string(entry.Operation)+" ")...)
		}
	}
	if meta.Labels["app.kubernetes.io/managed-by"] == "dormer" {
		// The managers of the labels and annotations on dormer's own objects depend on the order of its writes, and do not matter.
		described.Managers = slices.DeleteFunc(described.Managers, func(line string) bool { return strings.Contains(line, " /f:metadata/") })
	}
	slices.Sort(described.Managers)
	delete(meta.Annotations, templateGeneration)
	delete(fields, "status")
	lasting := metav1.ObjectMeta{Labels: meta.Labels, Annotations: meta.Annotations, DeletionTimestamp: meta.DeletionTimestamp}
	fields["metadata"] = json.RawMessage(toJSON(t, lasting))
	if object == ledgerObject {
		fields["data"] = json.RawMessage(toJSON(t, sortedLedger(t)))
	}
	text, err := yaml.Marshal(fields)
	must(t, err)
	described.Content = string(text)
	return described
}

func toJSON[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

// fieldSet is the tree of one entry of managedFields.
type fieldSet map[string]fieldSet

func (s fieldSet) lines(prefix string) []string {
	if len(s) == 0 {
		return []string{prefix}
	}
	var lines []string
	for key, below := range s {
		if key == "." {
			// A parent that is itself in the set has this form only while it has children in the set.
			lines = append(lines, prefix)
			continue
		}
		lines = append(lines, below.lines(prefix+"/"+key)...)
	}
	return lines
}

// persistent leaves out statuses, and also locks, because a lock that a killed run left behind does no harm.
//
// It also leaves out the installer's ownership of the replaced fields. The API server takes a field from its
// manager when someone else changes it, and dormer restores the value but not the ownership.
func (s state) persistent(replaced []string) state {
	kept := state{}
	for object, described := range s {
		managers := slices.DeleteFunc(slices.Clone(described.Managers), func(line string) bool {
			ends := func(field string) bool { return strings.HasSuffix(line, "/f:"+field) }
			return strings.HasPrefix(line, installer) && slices.ContainsFunc(replaced, ends)
		})
		kept[object] = description{Content: described.Content, Managers: managers}
	}
	maps.DeleteFunc(kept, func(object string, _ description) bool { return isLock(object) })
	return kept
}

// wantState fails unless the persistent state equals want.
func wantState(t *testing.T, when string, want state, replaced ...string) {
	t.Helper()
	sameState(t, when, readState(t), want, replaced)
}

func sameState(t *testing.T, when string, got, want state, replaced []string) {
	t.Helper()
	diff := cmp.Diff(want.persistent(replaced), got.persistent(replaced))
	if diff != "" {
		t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	diff := cmp.Diff(want, got)
	if diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}
