package steps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/wait"
)

// RestoreStep is the kind of every step that reverses a change. Its subject is the ID of the step that made the change.
const RestoreStep plan.StepKind = "restore"

// ErrNotNeeded is returned by ReversiblePatch.Before if the change already has effect.
var ErrNotNeeded = errors.New("there is nothing to change")

// ReversiblePatch is an edit of someone else's object, or its reversal, together with the restart that makes it take effect.
type ReversiblePatch struct {
	// Entry names the edit in the ledger.
	Entry string
	// Edit is nil if the field's owner has made the edit, so that only the restart is left.
	Edit    *cluster.Edit
	Reverse bool
	// Prober, if set, probes Linux before and after the change. If the second probe fails, the change is rolled back.
	Prober *verify.Prober
	// Resumed is set if an earlier run was interrupted, so that Linux may be broken at the moment.
	Resumed bool
	// Before runs ahead of the first write. It may be nil.
	Before plan.Action
	// Write, if set, makes or reverses the edit in place of a patch.
	Write func(ctx context.Context, run *plan.Run, reverse bool) error
	// Settle returns once the pods run with the object's new values.
	Settle plan.Action
}

// Attach makes the patch the action of step. live is the edited object as it was read, or nil.
func (a ReversiblePatch) Attach(step *plan.Step, live *cluster.Object) {
	step.Action = a
	if live != nil {
		step.Target.Object = live.Ref
	}
	if step.Impact.Effect != plan.Deletes {
		step.Impact.Effect = plan.Changes
	}
	if a.Prober != nil {
		step.Access = append(step.Access, a.Prober.Access()...)
	}
	if a.Edit == nil || live == nil {
		return
	}
	step.Access = append(step.Access, a.Edit.Object.Access("get", "patch")...)
	difference := plan.Change{
		Object: a.Edit.Object.String() + ", " + a.Edit.Field(), Before: displayValue(a.Edit.Before), After: displayValue(a.Edit.After),
	}
	if a.Reverse {
		difference.Before, difference.After = difference.After, difference.Before
	}
	if a.Reverse && a.Edit.IsOwnedIn(live) || !a.Reverse && !a.Edit.IsAppliedTo(live) {
		step.Changes = append(step.Changes, difference)
	}
}

func displayValue(value json.RawMessage) string {
	var text string
	if value == nil || json.Unmarshal(value, &text) == nil {
		return text
	}
	return cluster.YAML(value)
}

// Do applies or reverses the patch.
func (a ReversiblePatch) Do(ctx context.Context, run *plan.Run) error {
	if !a.Resumed {
		if err := a.probe(ctx, run, "before the change"); err != nil {
			return fmt.Errorf("this step changed nothing, because Linux already fails its probes (--no-verify skips them): %w", err)
		}
	}
	if a.Before != nil {
		err := a.Before.Do(ctx, run)
		if errors.Is(err, ErrNotNeeded) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	err := a.write(ctx, run, a.Reverse)
	needsRollback := wait.IsTimeout(err)
	if err == nil {
		// A probe that cannot be created also causes a rollback, because webhooks refuse it when the network is broken.
		err = a.probe(ctx, run, "after the change")
		needsRollback = true
	}
	switch {
	case err == nil:
		return a.finish(ctx, run, a.Reverse)
	case !needsRollback || run.Step.Impact.Effect != plan.Outage || ctx.Err() != nil:
		return err
	case a.Edit == nil:
		return fmt.Errorf("%w; dormer did not set these values, so restore the old ones through the tool that owns them, and restart the pods",
			err)
	}
	run.Say("restoring the old values")
	if rollbackErr := a.write(ctx, run, !a.Reverse); rollbackErr != nil {
		return fmt.Errorf("%w; restoring the old values also failed: %w", err, rollbackErr)
	}
	return errors.Join(fmt.Errorf("the old values were restored, because: %w", err), a.finish(ctx, run, !a.Reverse))
}

// write changes the object. It updates the ledger first, so that the next run notices an interruption.
func (a ReversiblePatch) write(ctx context.Context, run *plan.Run, reverse bool) (err error) {
	if a.Edit == nil || reverse {
		err = run.Ledger.Begin(ctx, a.Entry)
	} else {
		err = run.Ledger.Record(ctx, a.Entry, *a.Edit)
	}
	switch {
	case err != nil || a.Edit == nil:
	case a.Write != nil:
		err = a.Write(ctx, run, reverse)
	case reverse:
		err = run.Client.Undo(ctx, *a.Edit)
	default:
		err = run.Client.ApplyEdit(ctx, *a.Edit)
	}
	if err != nil || a.Settle == nil {
		return err
	}
	return a.Settle.Do(ctx, run)
}

func (a ReversiblePatch) finish(ctx context.Context, run *plan.Run, reverse bool) error {
	if reverse {
		return run.Ledger.Delete(ctx, a.Entry)
	}
	return run.Ledger.Finish(ctx, a.Entry)
}

func (a ReversiblePatch) probe(ctx context.Context, run *plan.Run, when string) error {
	if a.Prober == nil {
		return nil
	}
	run.Say("probing Linux " + when)
	result, err := a.Prober.Linux(ctx, run.Wait)
	if err == nil && !result.Passed {
		err = fmt.Errorf("%w %s; the first is %s", result.Err(), when, result.First())
	}
	return err
}
