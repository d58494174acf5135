// Package plan defines steps, the executor that runs them, the ledger and the lock. It does not depend on any platform.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
)

// Change shows an object or a field before and after a step, as text. Either side may be empty.
// Saved plans are compared by this text, so rewording it makes them out of date.
type Change struct {
	Object string `json:"object"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Input is a value that a step works with.
type Input struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
	// From is the ID of an earlier step. That step's output of the same name is the value.
	From string `json:"from,omitempty"`
}

// DisplayValue returns the value, or says after which step it will be known.
func (i Input) DisplayValue() string {
	if i.From != "" {
		return "(known after " + i.From + ")"
	}
	return i.Value
}

// Action is the work of a step. It returns once its effect is visible, and it is safe to run again after an interruption at any point.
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
	// UntilDone steps are listed from the start of the run until they succeed, even if the run stops before it reaches them.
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

// StepKind is the part of a step's ID that comes before its subject, such as "join" in "join/win-1". A subject has no slash.
type StepKind string

// ID returns the ID of the step of this kind for a subject.
func (k StepKind) ID(subject string) string { return string(k) + "/" + subject }

// PartID returns the ID of a further step for the same subject, such as "pool/win/size" beside "pool/win".
func (k StepKind) PartID(subject, part string) string { return k.ID(subject) + "/" + part }

// SubjectOf reverses ID and PartID, and reports whether the ID is of this kind. It is only for the ledger, which stores nothing but IDs.
func (k StepKind) SubjectOf(id string) (subject string, isOfKind bool) {
	rest, isOfKind := strings.CutPrefix(id, k.ID(""))
	subject, _, _ = strings.Cut(rest, "/")
	return subject, isOfKind
}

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

	// Artifacts are the files and images that the step makes nodes fetch. They are confirmed to exist before any step runs.
	Artifacts artifact.Set `json:"-"`

	// OnManagement marks a step whose client, ledger and access are the management cluster's.
	OnManagement bool `json:"onManagement,omitempty"`

	// WorkloadAccess lists the permissions that an OnManagement step also needs in the workload cluster.
	WorkloadAccess []cluster.Access `json:"-"`

	// Isolated marks a step whose failure stops only the steps that need it. The run still fails.
	Isolated bool `json:"-"`

	// Housekeeping marks a step that new nodes do not depend on, such as one that only records or revokes something.
	Housekeeping bool `json:"-"`

	// Does lists what the step does to nodes and pods. AssessImpact computes Impact from it.
	Does []impact.Operation `json:"-"`

	// OnHost marks a step that logs in to a machine.
	OnHost   bool             `json:"-"`
	Access   []cluster.Access `json:"-"`
	Tracking Tracking         `json:"-"`
	Action   Action           `json:"-"`

	// failure is the error that Plan.Fail was given.
	failure error
}

// Blocker is a reason why a plan cannot be applied.
type Blocker struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
	// Owned marks a blocker that goes away once the tool that owns a field or an object has applied the exported change.
	Owned bool `json:"-"`
}

// Patch is a change to someone else's object, for users who apply changes themselves.
type Patch struct {
	Edit         cluster.Edit
	Instructions string
	// Owned marks a field that must be changed through the tool that owns it.
	Owned bool
	// Last marks a change that must be applied after dormer's objects.
	Last bool
}

// Files contains the objects and patches that an export writes for one cluster.
type Files struct {
	Objects []*cluster.Object
	Patches []Patch
	// Next says what is left to do afterwards.
	Next string
}

// Plan is all the work that is left. Each step comes after the steps that it needs.
type Plan struct {
	Steps    []*Step
	Notes    []string
	Blockers []Blocker
	// Versions maps each component to the version that planning resolved.
	Versions map[string]string
	// RemovedNodes maps the name of each Node that the steps remove to its UID. AssessImpact sets it.
	RemovedNodes map[string]types.UID

	// Objects and Patches are what an export writes for the workload cluster. Objects includes those that already exist.
	Objects []*cluster.Object
	Patches []Patch
	// Cautions are warnings for a user who creates Objects by hand.
	Cautions []string
	// Next says what to do after Objects and Patches. If it is empty, the next thing is to join the hosts.
	Next string
	// Management is what an export writes for the management cluster, or nil. The user applies it last.
	Management *Files

	// InspectsHosts is set if hosts must be inspected although no step logs in to them.
	InspectsHosts bool

	// WorkloadClient is set by a Stage whose cluster was not reachable when the run began.
	WorkloadClient *cluster.Client

	postponed []*Step
	satisfied []string
	assessed  bool
}

// New returns an empty plan.
func New() *Plan { return &Plan{Versions: map[string]string{}} }

// AddDeletion shows that the step deletes an object.
func (s *Step) AddDeletion(object string) { s.Changes = append(s.Changes, Change{Object: object}) }

// Add appends a step that waits only for the steps in its Needs.
func (p *Plan) Add(step *Step) { p.Steps = append(p.Steps, step) }

// Then appends a step that comes after all steps so far.
func (p *Plan) Then(step *Step) {
	step.Needs = p.Leaves()
	p.Add(step)
}

// Fail makes a step fail with cause, without starting its work. All steps that do not need it still run.
func (p *Plan) Fail(id string, cause error) {
	step := p.Step(id)
	step.failure = cause
	step.Isolated = true
	step.Tracking = Untracked
	step.Action = ActionFunc(func(context.Context, *Run) error { return cause })
}

// Satisfied names steps that count as done unless they are in the plan, so that Until accepts their IDs.
func (p *Plan) Satisfied(ids ...string) { p.satisfied = append(p.satisfied, ids...) }

// Note tells the user something that needs no step.
func (p *Plan) Note(note string) { p.Notes = lists.AppendNew(p.Notes, note) }

// Notef adds a note that is formatted as by fmt.Sprintf.
func (p *Plan) Notef(format string, args ...any) { p.Note(fmt.Sprintf(format, args...)) }

// Block refuses the plan.
func (p *Plan) Block(problem, fix string) {
	p.Blockers = lists.AppendNew(p.Blockers, Blocker{Problem: problem, Fix: fix})
}

// RequireOwnerChange blocks the plan until the tool that owns a field has made the edit.
func (p *Plan) RequireOwnerChange(edit cluster.Edit, problem, instructions string) {
	p.Patches = append(p.Patches, Patch{Edit: edit, Instructions: instructions, Owned: true})
	p.Blockers = append(p.Blockers, Blocker{Problem: problem, Fix: instructions, Owned: true})
}

// Step finds a step, or returns nil.
func (p *Plan) Step(id string) *Step {
	return lists.First(p.Steps, func(s *Step) bool { return s.ID == id })
}

// HasStep reports whether the plan has a step with one of the IDs.
func (p *Plan) HasStep(ids ...string) bool {
	return slices.ContainsFunc(p.Steps, func(s *Step) bool { return slices.Contains(ids, s.ID) })
}

// IDs lists the steps that have one of the effects. Without effects, it lists all steps.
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

// Until keeps one step and the steps that it needs, and postpones the others.
func (p *Plan) Until(id string) error {
	if p.Step(id) == nil && !slices.Contains(p.satisfied, id) {
		return fmt.Errorf("--until: there is no step %q; the pending steps are: %s", id, cmp.Or(strings.Join(p.IDs(), ", "), "none"))
	}
	keep := map[string]bool{id: true}
	for _, step := range slices.Backward(p.Steps) {
		for _, need := range step.Needs {
			keep[need] = keep[need] || keep[step.ID]
		}
	}
	p.postponed = lists.Where(p.Steps, func(s *Step) bool { return !keep[s.ID] })
	p.Steps = lists.Without(p.Steps, p.postponed...)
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

// Refusal returns a *RefusedError if anything blocks the plan.
func (p *Plan) Refusal() error {
	if len(p.Blockers) > 0 {
		return &RefusedError{p.Blockers}
	}
	return nil
}
