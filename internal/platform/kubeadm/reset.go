package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

func (l leaver) resetStepID() string { return "reset/" + l.record.Host }

// resetStep is isolated, so that a dead host does not keep the others in the cluster. If it fails, the Node
// stays cordoned: once that is deleted, a kubelet that still has its certificate could register a new one.
func (l leaver) resetStep() *plan.Step {
	step := &plan.Step{
		ID: l.resetStepID(), Target: plan.Target{Host: l.record.Host},
		OnHost: true, Isolated: true, Impact: plan.Impact{Effect: plan.Deletes}, Action: plan.ActionFunc(l.reset),
		Description: "Take Kubernetes and containerd off " + l.name(),
		Reason:      "The Containers feature and pulled images stay.",
	}
	if l.Host.Address == "" {
		step.OnHost, step.Reason = false, "This step will fail, because nothing says how to log in there. "+l.byHand()
	} else if !l.listed {
		addresses := strings.Join(append([]string{l.Host.Address}, l.Fallbacks...), ", or else at ")
		step.Reason = "The host is not in the file, so dormer logs in at " + addresses + ". " + step.Reason
	}
	return step
}

func (l leaver) reset(ctx context.Context, run *plan.Run) error {
	if err := run.Ledger.BeginReset(ctx, l.record); err != nil {
		return err
	}
	err := errors.New("nothing says how to log in there")
	if l.Host.Address != "" {
		err = l.Leave(ctx, run.Wait)
	}
	if err == nil {
		return l.forget(ctx, run)
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	stays := "The pins stay in place"
	if l.node != nil {
		stays = "Node " + l.node.Name + " stays cordoned, and the pins stay in place"
	}
	return fmt.Errorf("host %s could not be reset: %w\n%s. The next `dormer remove` of it tries again.\n%s", l.name(), err, stays, l.byHand())
}

func (l leaver) byHand() string {
	arguments := "-Action Leave"
	if l.record.Node != "" {
		arguments += " -NodeName " + l.record.Node
	}
	return fmt.Sprintf("To reset it by hand, run the script from `dormer export join-script --no-token` there with %s. "+
		"After that, or if the machine is gone for good, run `%s`.", arguments, l.forgetCommand())
}

func (l leaver) forgetCommand() string {
	return "dormer remove --host " + words.Shell(l.record.Host) + " --forget"
}

func (l leaver) forgetStep() *plan.Step {
	step := &plan.Step{
		ID: "forget/" + l.record.Host, Target: plan.Target{Host: l.record.Host},
		Impact: plan.Impact{Effect: plan.Deletes}, Action: plan.ActionFunc(l.forget),
		Description: "Forget " + l.name() + " without resetting it",
		Reason:      "If the machine comes back and was not reset, its kubelet can register again.",
	}
	if l.node != nil && isReady(l.node) {
		step.Reason = "Node " + l.node.Name + " is still Ready. Unless the machine is reset or destroyed, it registers again when its kubelet restarts."
	}
	return step
}

func (l leaver) forget(ctx context.Context, run *plan.Run) error {
	return run.Ledger.EndReset(ctx, l.record.Host, joinKind.ID(l.record.Host), settingsKind.ID(l.record.Host))
}

// planResets reminds the user of the machines that `remove` could not reset, unless they are back in use.
func planResets(b steps.Input, p *plan.Plan, members []member) {
	for _, record := range b.Ledger.Resets {
		switch node := b.Snapshot.Node(record.Node); {
		case b.Owners.BelongsToAnother(record.Pool) && !isListed(members, record.Host):
		case b.Owners.BelongsToAnother(record.Pool):
		case node == nil && isListed(members, record.Host):
			// Its prepare step deletes the record.
		case node != nil && isReady(node) && !node.Spec.Unschedulable:
			p.Add(&plan.Step{
				ID: "keep/" + record.Host, Impact: plan.Impact{Effect: plan.Changes},
				Description: "Cancel the unfinished removal of " + record.Host,
				Reason:      "Node " + node.Name + " is Ready and has been uncordoned.",
				Action:      plan.ActionFunc(func(ctx context.Context, run *plan.Run) error { return run.Ledger.EndReset(ctx, record.Host) }),
			})
		default:
			p.Note(record.Note())
		}
	}
}

func isReady(node *corev1.Node) bool { return snapshot.NotReady(node) == "" }
