package snapshot

import (
	"strings"
	"testing"
)

func TestACopyWithAnotherNameIsAnotherObject(t *testing.T) {
	var documents []string
	for _, name := range []string{"agent", "copy", "agent", "copy"} {
		documents = append(documents, "{apiVersion: apps/v1, kind: DaemonSet, metadata: {uid: same, name: "+name+"}}")
	}
	s := mustRead(t, fromText(strings.Join(documents, "\n---\n")), ForRules)
	if len(s.DaemonSets) != 2 || s.DaemonSets[0].UID == s.DaemonSets[1].UID {
		t.Errorf("want two DaemonSets with different UIDs, got %v", s.DaemonSets)
	}
}
