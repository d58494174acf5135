// Package plan holds steps, the executor that carries them out, the ledger and
// the lock. It knows no platform.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
)

// Change is a thing before and after a step, as text. Either side may be empty.
type Change struct {
	Object string `json:"object"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Input is a value that a step works with.
type Input struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
	// From is the step whose output of the same name gives the value.
	From string `json:"from,omitempty"`
}

// DisplayValue is the value, or when it will be known.
func (i Input) DisplayValue() string {
	if i.From != "" {
		return "(known after " + i.From + ")"
	}
	return i.Value
}

// Action is the work of a step. It returns when the effect shows, and is safe
// to run again after it was cut off anywhere.
type Action interface {
	Do(ctx context.Context, run *Run) error
}

// ActionFunc is an Action that needs no type of its own.
type ActionFunc func(ctx context.Context, run *Run) error

// Do calls the function.
func (f ActionFunc) Do(ctx context.Context, run *Run) error { return f(ctx, run) }

// Tracking says when the ledger lists a step as unfinished. It is for steps
// whose completion cannot be read from the cluster.
type Tracking int

const (
	// Untracked steps are never listed.
	Untracked Tracking = iota
	// WhileRunning steps are listed from their start until they succeed.
	WhileRunning
	// UntilDone steps are listed from the start of the run, even one that stops short of them.
	UntilDone
)

// Target is what a step works on. Code that looks for a step uses this, and never takes an ID apart.
type Target struct {
	// Object is the Kubernetes object that the step changes, such as a Node or a DaemonSet.
	Object cluster.Ref
	// Host is the ID of a machine in the configuration.
	Host string
	// Pool is the name of the pool whose machines the step creates, resizes or deletes.
	Pool string
}

// StepKind is the part of a step's ID that comes before its subject, such as "join" in "join/win-1".
type StepKind string

// ID returns the ID of the step of this kind for a subject.
func (k StepKind) ID(subject string) string { return string(k) + "/" + subject }

// Step is one piece of work.
type Step struct {
	ID          string   `json:"id"`
	Needs       []string `json:"needs,omitempty"`
	Description string   `json:"description"`
	Reason      string   `json:"reason,omitempty"`
	Impact      Impact   `json:"impact"`
	Inputs      []Input  `json:"inputs,omitempty"`
	Changes     []Change `json:"changes,omitempty"`

	Target Target `json:"-"`

	// OnManagement marks a step whose client, ledger and access are the management cluster's.
	OnManagement bool `json:"onManagement,omitempty"`

	// WorkloadAccess is what such a step needs in the cluster itself too.
	WorkloadAccess []cluster.Access `json:"-"`

	// Isolated marks a step whose failure stops only the steps that need it. The run still fails.
	Isolated bool `json:"-"`

	// Housekeeping marks a step that gives a new node nothing that it needs, such as one that only records or revokes.
	Housekeeping bool `json:"-"`

	// Does lists what the step does to nodes and pods, from which Weigh works out its Impact.
	Does []impact.Operation `json:"-"`

	// OnHost marks a step that logs in to a machine.
	OnHost   bool             `json:"-"`
	Access   []cluster.Access `json:"-"`
	Tracking Tracking         `json:"-"`
	Action   Action           `json:"-"`

	// failure is the cause that Forgo was given.
	failure error
}

// Blocker is a reason why a plan cannot be carried out.
type Blocker struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
	// Owned marks a blocker that an owned Patch lifts.
	Owned bool `json:"-"`
}

// Patch is a change to someone else's object, for those who apply it themselves.
type Patch struct {
	Edit         cluster.Edit
	Instructions string
	// Owned marks a field that must be changed through the tool that owns it.
	Owned bool
	// Last marks a change that must wait for dormer's objects.
	Last bool
}

// Files is one cluster's side of the work.
type Files struct {
	Objects []*cluster.Object
	Patches []Patch
	// Next says what is left to do afterwards.
	Next string
}

// Plan is all the work that is left, each step after those it needs.
type Plan struct {
	Steps    []*Step
	Notes    []string
	Blockers []Blocker
	// Versions holds what was resolved at planning, by component.
	Versions map[string]string
	// RemovedNodes holds the UID of each Node that the steps remove, by its name. Weigh fills it.
	RemovedNodes map[string]types.UID

	// Objects and Patches are the cluster's side of the work as files. Objects
	// includes those that exist already.
	Objects []*cluster.Object
	Patches []Patch
	// Cautions is what to know before creating Objects by hand.
	Cautions []string
	// Next says what comes after Objects and Patches, where that is not the joining of hosts.
	Next string
	// Management is the same for the management cluster, where there is one. It comes last.
	Management *Files

	// InspectsHosts is set if hosts must be inspected although no step logs in to them.
	InspectsHosts bool

	// WorkloadClient is set by a Stage whose cluster did not answer when the run began.
	WorkloadClient *cluster.Client

	postponed []*Step
	satisfied []string
	assessed  bool
}

// New returns an empty plan.
func New() *Plan { return &Plan{Versions: map[string]string{}} }

// Add appends a step that needs only what it names.
func (p *Plan) Add(step *Step) { p.Steps = append(p.Steps, step) }

// Then appends a step that comes after all steps so far.
func (p *Plan) Then(step *Step) {
	step.Needs = p.Leaves()
	p.Add(step)
}

// Fail makes a step fail with cause, without starting its work. All steps that do not need it still run.
func (p *Plan) Fail(id string, cause error) {
	step := p.Step(id)
	step.failure, step.Isolated, step.Tracking = cause, true, Untracked
	step.Action = ActionFunc(func(context.Context, *Run) error { return cause })
}

// Satisfied names steps that are done unless they are added, so that Until takes them for no mistake.
func (p *Plan) Satisfied(ids ...string) { p.satisfied = append(p.satisfied, ids...) }

// Note tells the user something that needs no step.
func (p *Plan) Note(note string) {
	if !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

// Block refuses the plan.
func (p *Plan) Block(problem, fix string) {
	if blocker := (Blocker{Problem: problem, Fix: fix}); !slices.Contains(p.Blockers, blocker) {
		p.Blockers = append(p.Blockers, blocker)
	}
}

// RequireOwnerChange refuses the plan until a field's owner has made the edit.
func (p *Plan) RequireOwnerChange(edit cluster.Edit, problem, instructions string) {
	p.Patches = append(p.Patches, Patch{Edit: edit, Instructions: instructions, Owned: true})
	p.Blockers = append(p.Blockers, Blocker{Problem: problem, Fix: instructions, Owned: true})
}

// Step finds a step, or returns nil.
func (p *Plan) Step(id string) *Step {
	if i := slices.IndexFunc(p.Steps, func(s *Step) bool { return s.ID == id }); i >= 0 {
		return p.Steps[i]
	}
	return nil
}

// HasStep reports whether the plan has a step with one of the IDs.
func (p *Plan) HasStep(ids ...string) bool {
	return slices.ContainsFunc(p.Steps, func(s *Step) bool { return slices.Contains(ids, s.ID) })
}

// IDs lists the steps with one of the effects, or all steps.
func (p *Plan) IDs(effects ...Effect) []string {
	var ids []string
	for _, step := range p.Steps {
		if len(effects) == 0 || slices.Contains(effects, step.Impact.Effect) {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

// Leaves lists the steps that no other step needs.
func (p *Plan) Leaves() []string {
	needed := map[string]bool{}
	for _, step := range p.Steps {
		for _, id := range step.Needs {
			needed[id] = true
		}
	}
	return slices.DeleteFunc(p.IDs(), func(id string) bool { return needed[id] })
}

// Until keeps one step and all that it needs.
func (p *Plan) Until(id string) error {
	if p.Step(id) == nil && !slices.Contains(p.satisfied, id) {
		return fmt.Errorf("--until: there is no step %q; pending are: %s", id, cmp.Or(strings.Join(p.IDs(), ", "), "none"))
	}
	keep := map[string]bool{id: true}
	for _, step := range slices.Backward(p.Steps) {
		for _, need := range step.Needs {
			keep[need] = keep[need] || keep[step.ID]
		}
	}
	p.postponed = slices.DeleteFunc(slices.Clone(p.Steps), func(s *Step) bool { return keep[s.ID] })
	p.Steps = slices.DeleteFunc(p.Steps, func(s *Step) bool { return !keep[s.ID] })
	return nil
}

// Postponed counts the steps that Until left for later.
func (p *Plan) Postponed() int { return len(p.postponed) }

// RefusedError says why nothing was done.
type RefusedError struct{ Blockers []Blocker }

func (e *RefusedError) Error() string {
	var text strings.Builder
	text.WriteString("nothing was changed, because:")
	for _, blocker := range e.Blockers {
		fmt.Fprintf(&text, "\n\n  %s\n    %s", strings.ReplaceAll(blocker.Problem, "\n", "\n  "), strings.ReplaceAll(blocker.Fix, "\n", "\n    "))
	}
	return text.String()
}

// Refusal is a *RefusedError if anything blocks the plan.
func (p *Plan) Refusal() error {
	if len(p.Blockers) > 0 {
		return &RefusedError{p.Blockers}
	}
	return nil
}
