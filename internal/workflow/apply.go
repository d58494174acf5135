package workflow

import (
	"context"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
)

// ApplyOptions are the flags of `dormer apply`.
type ApplyOptions struct {
	plan.Options
	Approval Approval
	// PlanFile is a saved plan, which takes the place of the configuration and of Options.
	PlanFile string
}

// Apply brings the cluster to what the configuration, or a saved plan, says.
func Apply(ctx context.Context, e *Env, o ApplyOptions) error {
	if o.PlanFile != "" {
		saved, c, err := e.loadSavedPlan(o.PlanFile, "apply")
		if err != nil {
			return err
		}
		return e.apply(ctx, c, saved.Options, o.Approval, saved)
	}
	c, err := e.loadConfig(ctx)
	if err != nil {
		return err
	}
	return e.apply(ctx, c, o.Options, o.Approval, nil)
}

// apply only reads until it calls execute. saved is nil unless the plan must equal a saved one.
func (e *Env) apply(ctx context.Context, c *config.Config, options plan.Options, approval Approval, saved *plan.Saved) error {
	s, err := e.connectForPlanning(ctx, e.request(c))
	if err != nil {
		return err
	}
	makePlan := func(ctx context.Context) (*planResult, error) { return s.plan(ctx, options) }
	work, err := makePlan(ctx)
	if err != nil {
		return err
	}
	if saved != nil {
		if err := s.requireSamePlan(saved, work); err != nil {
			return err
		}
	}
	const skipHosts = false
	if err := s.checkArtifactsAndHosts(ctx, work, options, skipHosts); err != nil {
		return err
	}
	return s.execute(ctx, work, approval, makePlan)
}
