package plan

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
)

func TestUntilKeepsWhatTheStepNeeds(t *testing.T) {
	p := New()
	p.Then(&Step{ID: "pin"})
	p.Then(&Step{ID: "outage"})
	p.Add(&Step{ID: "prepare"})
	p.Then(&Step{ID: "join"})
	if err := p.Until("typo"); err == nil || !strings.Contains(err.Error(), "pin, outage, prepare, join") {
		t.Fatal(err)
	}
	if err := p.Until("outage"); err != nil || !slices.Equal(p.IDs(), []string{"pin", "outage"}) || p.Postponed() != 2 {
		t.Fatal(err, p.IDs())
	}
}

func TestWhatCountsAsAnotherPlan(t *testing.T) {
	build := func(change func(*Step)) *Plan {
		step := &Step{
			ID: "a", Impact: Impact{Effect: Restarts, Pods: 3},
			Changes: []Change{{"thing", "1", "2"}}, Inputs: []Input{{Name: "script", Value: "x"}},
		}
		change(step)
		return &Plan{Steps: []*Step{step}}
	}
	for want, change := range map[string]func(*Step){
		"<nil>":                      func(s *Step) { s.Impact.Pods, s.Reason = 9, "other words" },
		`is now "outage"`:            func(s *Step) { s.Impact.Effect = Outage },
		`is now "deletes"`:           func(s *Step) { s.Impact.Effect = Deletes },
		"now needs --force":          func(s *Step) { s.Impact.Workloads = []impact.Workload{{Stranded: "no node takes it"}} },
		"nil":                        func(s *Step) { s.Impact = Impact{Effect: Changes} },
		"change to thing differs":    func(s *Step) { s.Changes[0].Before = "0" },
		"input script differs":       func(s *Step) { s.Inputs[0].Value = "y" },
		"step a is no longer needed": func(s *Step) { s.ID = "b" },
	} {
		got := "<nil>"
		if err := build(func(*Step) {}).CheckUnchanged(build(change)); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The files in testdata are what format version 1 stores. They never change.
func TestTheStoredLedgerIsReadWithoutLoss(t *testing.T) {
	state, err := parseState(LedgerRef, string(read(t, "ledger-v1.json")))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(cluster.YAML(read(t, "ledger-v1.json")), cluster.YAML(cluster.JSON(state))); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadableFormatsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2}`: "newer dormer", `{"version": 1`: "damaged", `{}`: "incomplete", `{"version": 1, "entries": [{}]}`: "incomplete",
	} {
		if _, err := parseState(LedgerRef, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ledger %s: %v", text, err)
		}
	}
}

func TestUnfinishedSubjects(t *testing.T) {
	const join StepKind = "join"
	state := State{Unfinished: []string{"join", "join/win-1", "joined/win-2", "restore/join/win-3", join.PartID("win-4", "size")}}
	if got, want := state.UnfinishedSubjects(join), []string{"win-1", "win-4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

type silentObserver struct{}

func (silentObserver) Started(*Step)           {}
func (silentObserver) Progress(string, string) {}
func (silentObserver) Ended(*Step, error)      {}

func statuses(results []*Result) (all []Status) {
	for _, result := range results {
		all = append(all, result.Status)
	}
	return all
}

func TestStepsRunInParallelAndPassOutputs(t *testing.T) {
	meeting := make(chan struct{})
	var got []string
	p := New()
	p.Add(&Step{ID: "a", Action: ActionFunc(func(_ context.Context, run *Run) error {
		meeting <- struct{}{}
		run.Output("node", "win-1")
		return nil
	})})
	p.Add(&Step{ID: "b", Action: ActionFunc(func(context.Context, *Run) error { <-meeting; return nil })})
	p.Then(&Step{ID: "c", Inputs: []Input{{Name: "node", From: "a"}}, Action: ActionFunc(func(_ context.Context, run *Run) error {
		got = run.Inputs("node")
		return errors.New("broken")
	})})
	p.Then(&Step{ID: "d"})
	results, err := (&Executor{Observer: silentObserver{}, Parallel: 2}).runAll(t.Context(), nil, p)
	if err == nil || err.Error() != "c: broken" || !slices.Equal(got, []string{"win-1"}) ||
		!slices.Equal(statuses(results), []Status{Done, Done, Failed, NotStarted}) {
		t.Fatal(err, got, statuses(results))
	}
}

func TestPlannedByRepeatsEveryOption(t *testing.T) {
	saved := Saved{Options: Options{Until: "verify", Namespace: "probes", NoVerify: true, RestartServices: true}}
	const want = "dormer plan --until verify --namespace probes --no-verify --restart-services"
	if got := strings.Join(saved.PlannedBy(), " "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
