package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/lists"
)

// ChangedError says how the work that is needed differs from what was approved.
type ChangedError struct{ Differences []string }

func (e *ChangedError) Error() string {
	return "nothing was changed, because the plan is out of date:\n  " + strings.Join(e.Differences, "\n  ") + "\nMake a new plan."
}

// CheckUnchanged returns a *ChangedError unless now does exactly what p does. It ignores wording, and an impact that has become milder.
func (p *Plan) CheckUnchanged(now *Plan) error {
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(p.Versions)) {
		if p.Versions[name] != now.Versions[name] {
			differences = append(differences, fmt.Sprintf("%s was %s and is now %s", name, p.Versions[name], now.Versions[name]))
		}
	}
	// Steps name a node, and a new machine can take the name of the one that was reviewed.
	for _, name := range slices.Sorted(maps.Keys(p.RemovedNodes)) {
		if uid, leaves := now.RemovedNodes[name]; leaves && uid != p.RemovedNodes[name] {
			differences = append(differences, "the node "+name+" has been replaced by another of the same name")
		}
	}
	for _, was := range p.Steps {
		if step := now.Step(was.ID); step == nil {
			differences = append(differences, "step "+was.ID+" is no longer needed")
		} else if difference := was.differenceFrom(step); difference != "" {
			differences = append(differences, "step "+was.ID+": "+difference)
		}
	}
	for _, step := range now.Steps {
		if p.Step(step.ID) == nil {
			differences = append(differences, "step "+step.ID+" is new: "+step.Description)
		}
	}
	if len(differences) > 0 {
		return &ChangedError{differences}
	}
	return nil
}

func (s *Step) differenceFrom(now *Step) string {
	if worse := now.Impact.worseThan(s.Impact); worse != "" {
		return worse
	}
	if change, found := firstDifference(s.Changes, now.Changes); found {
		return "the change to " + change.Object + " differs"
	}
	if input, found := firstDifference(s.Inputs, now.Inputs); found {
		return "the input " + input.Name + " differs"
	}
	return ""
}

func firstDifference[T comparable](a, b []T) (item T, found bool) {
	return lists.Lookup(slices.Concat(a, b), func(item T) bool { return !slices.Contains(a, item) || !slices.Contains(b, item) })
}
