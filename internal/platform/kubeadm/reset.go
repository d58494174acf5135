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

func (h removableHost) resetStepID() string { return resetKind.ID(h.record.Host) }

// resetStep returns an isolated step, so that an unreachable host does not block the removal of the others.
// If the step fails, the Node stays cordoned. If it were deleted, a kubelet that still has its certificate could register again.
func (h removableHost) resetStep() *plan.Step {
	step := &plan.Step{
		ID: h.resetStepID(), Target: plan.Target{Host: h.record.Host},
		OnHost: true, Isolated: true, Impact: plan.Impact{Effect: plan.Deletes}, Action: plan.ActionFunc(h.reset),
		Description: "Uninstall Kubernetes and containerd from " + h.name(),
		Reason:      "The Containers feature and pulled images stay.",
	}
	if h.Host.Address == "" {
		step.OnHost = false
		step.Reason = "This step will fail, because dormer has no SSH address for the host. " + h.manualResetAdvice()
	} else if !h.listed {
		addresses := strings.Join(append([]string{h.Host.Address}, h.Fallbacks...), ", or else at ")
		step.Reason = "The host is not in the file, so dormer logs in at " + addresses + ". " + step.Reason
	}
	return step
}

func (h removableHost) reset(ctx context.Context, run *plan.Run) error {
	if err := run.Ledger.BeginReset(ctx, h.record); err != nil {
		return err
	}
	err := errors.New("dormer has no SSH address for it")
	if h.Host.Address != "" {
		err = h.Leave(ctx, run.Wait)
	}
	if err == nil {
		return h.forget(ctx, run)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	stays := "The pins stay in place"
	if h.node != nil {
		stays = "Node " + h.node.Name + " stays cordoned, and the pins stay in place"
	}
	return fmt.Errorf("host %s could not be reset: %w\n%s. The next `dormer remove` of it tries again.\n%s",
		h.name(), err, stays, h.manualResetAdvice())
}

func (h removableHost) manualResetAdvice() string {
	arguments := "-Action Leave"
	if h.record.Node != "" {
		arguments += " -NodeName " + h.record.Node
	}
	return fmt.Sprintf("To reset it by hand, run the script from `dormer export join-script --no-token` there with %s. "+
		"After that, or if the machine is gone for good, run `%s`.", arguments, h.forgetCommand())
}

func (h removableHost) forgetCommand() string {
	return "dormer remove --host " + words.Shell(h.record.Host) + " --forget"
}

func (h removableHost) forgetStep() *plan.Step {
	step := &plan.Step{
		ID: forgetKind.ID(h.record.Host), Target: plan.Target{Host: h.record.Host},
		Impact: plan.Impact{Effect: plan.Deletes}, Action: plan.ActionFunc(h.forget),
		Description: "Forget " + h.name() + " without resetting it",
		Reason:      "If the machine comes back and was not reset, its kubelet can register again.",
	}
	if h.node != nil && isReady(h.node) {
		step.Reason = "Node " + h.node.Name +
			" is still Ready. Unless the machine is reset or destroyed, it registers again when its kubelet restarts."
	}
	return step
}

func (h removableHost) forget(ctx context.Context, run *plan.Run) error {
	return run.Ledger.EndReset(ctx, h.record.Host, joinKind.ID(h.record.Host), settingsKind.ID(h.record.Host))
}

// planUnfinishedResets adds a note for each machine that `dormer remove` could not reset.
// If the machine's node is in use again, it cancels the removal instead.
func planUnfinishedResets(in steps.Input, p *plan.Plan, hosts []poolHost) {
	for _, record := range in.Ledger.Resets {
		switch node := in.Snapshot.Node(record.Node); {
		case in.Owners.BelongsToAnother(record.Pool):
		case node == nil && isListed(hosts, record.Host):
			// Its prepare step deletes the record.
		case node != nil && isReady(node) && !node.Spec.Unschedulable:
			p.Add(&plan.Step{
				ID: keepKind.ID(record.Host), Target: plan.Target{Host: record.Host}, Impact: plan.Impact{Effect: plan.Changes},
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
