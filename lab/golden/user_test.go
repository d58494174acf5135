package golden

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// user runs commands against a fixture, for tests that do more than compare a transcript. Any write to a cluster fails the test.
type user struct{ *testing.T }

// userOf applies the patches of one more archive to a fixture, and enters its folder.
func userOf(t *testing.T, name, patches string) user {
	t.Helper()
	f, err := shared.load(name)
	if err != nil {
		t.Fatal(err)
	}
	// A command that should have been refused earlier fails here, without connecting to a host.
	const noHosts = "-- dormer.yaml --\nssh: {configFile: missing}\n"
	// These have a disruption budget, which would refuse the removal of their last node.
	if slices.Contains([]string{"recorded/flannel-applied", "recorded/eks-applied", "recorded/azure-applied"}, name) {
		patches = "-- cluster.yaml --\nkind: PodDisruptionBudget\nmetadata: {name: shop, namespace: default}\n$delete: true\n" + patches
	}
	state, err := f.state.Patched(txtar.Parse([]byte(noHosts + patches)).Files)
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	replay, err := state.Replay(home)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := replay.Close(); err != nil {
			t.Error(err)
		}
	})
	enter(t, home, replay.Env)
	return user{t}
}

var shared = fixtures{}

func (u user) runs(line string) result {
	u.Helper()
	return command{}.run(u.T, strings.Fields(line))
}

func (u user) isRefused(line string, phrases ...string) result {
	u.Helper()
	refusal := command{refused: true}.run(u.T, strings.Fields(line))
	u.finds(refusal.line+refusal.stderr, phrases...)
	return refusal
}

func (u user) finds(text string, phrases ...string) {
	u.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			u.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) read(path string) string {
	u.Helper()
	data, err := os.ReadFile(path)
	u.must(err)
	return string(data)
}

func (u user) write(path, text string) {
	u.Helper()
	u.must(os.WriteFile(path, []byte(text), 0o600))
}
