package integration

import (
	"context"
	"testing"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

// leaveTrace represents work that the cluster does not show, such as a restart. The sweep sees the trace, but no planner reads it.
func leaveTrace(ctx context.Context, run *plan.Run) error {
	return run.Client.Apply(ctx, ownConfigMap("shop", "trace"))
}

func sweepWithTrace(t *testing.T, planner func(b steps.Input, p *plan.Plan)) {
	t.Helper()
	sweep{files: []string{"kubeadm.yaml"}, do: planned(onePool, planner), undo: removeAll, writes: []string{"PATCH configmaps/trace"}}.run(t)
}

func installSettings(b steps.Input, p *plan.Plan) {
	running := step("install", leaveTrace)
	running.Tracking = plan.WhileRunning
	b.Ensure(p, running, ownConfigMap("shop", "settings"))
}

func TestInterruptedWhileAStepIsListedAsRunning(t *testing.T) {
	sweepWithTrace(t, installSettings)
}

func TestInterruptedWhileVerificationIsPending(t *testing.T) {
	verifying := func(b steps.Input, p *plan.Plan) {
		b.NoVerify = false
		b.Ensure(p, &plan.Step{ID: "install"}, ownConfigMap("shop", "settings"))
		b.VerifyAll(p, true, func(ctx context.Context, run *plan.Run) ([]string, error) { return nil, leaveTrace(ctx, run) })
	}
	sweepWithTrace(t, verifying)
}
