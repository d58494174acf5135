package workflow

import (
	"context"
	"errors"
	"reflect"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

// RemoveOptions are the flags of `dormer remove`.
type RemoveOptions struct {
	Removal  plan.Removal
	Approval Approval
	// Out is the file to save the plan to, and PlanFile is a plan that was saved.
	Out, PlanFile               string
	NoVerify, DryRun, SkipHosts bool
}

// Remove removes hosts, pools, all of dormer's work, or a cluster that dormer created.
func Remove(ctx context.Context, e *Env, o RemoveOptions) error {
	dryRun := o.DryRun || o.Out != ""
	if o.SkipHosts && !dryRun {
		return errors.New("--skip-hosts needs --dry-run or --out: each machine is identified before its node is drained")
	}
	saved, c, err := e.loadRemoval(ctx, o)
	if err != nil {
		return err
	}
	file, err := e.prepareOutput(o.Out, planOutput, c)
	if err != nil {
		return err
	}
	removal := saved.Remove
	request := e.request(c)
	request.Removal = removal
	s, err := e.connectForPlanning(ctx, request)
	if err != nil {
		return err
	}
	makePlan := func(ctx context.Context) (*planResult, error) {
		return s.planRemoval(ctx, removal, saved.Options.NoVerify)
	}
	work, err := makePlan(ctx)
	if err != nil {
		return err
	}
	if o.PlanFile != "" {
		if err := s.requireSamePlan(saved, work); err != nil {
			return err
		}
	}
	if err := s.inspectHosts(ctx, "remove", work, o.SkipHosts); err != nil {
		return err
	}
	if !dryRun {
		return s.execute(ctx, work, o.Approval, makePlan)
	}

	e.showPlan(work, o.Approval.Full)
	// A dry run fails, as the removal would, if a workload could not be scheduled again. A saved plan gets its consent when it runs.
	if file == nil && work.plan.NeedsConsent(plan.ForceFlag) && !o.Approval.Force {
		return work.plan.RefusalWithout(o.Approval.Consent)
	}
	if err := work.plan.Refusal(); err != nil || file == nil {
		return err
	}
	if removal.Cluster != "" {
		removal.ClusterUID = s.clusterIDIfAny(ctx)
	}
	return e.savePlan(file, work, *saved)
}

// loadRemoval reads a saved plan, or puts the flags into the same form, without steps.
func (e *Env) loadRemoval(ctx context.Context, o RemoveOptions) (*plan.Saved, *config.Config, error) {
	if o.PlanFile != "" {
		return e.loadSavedPlan(o.PlanFile, "remove")
	}
	if err := validateRemoval(o.Removal); err != nil {
		return nil, nil, err
	}
	c, err := e.loadOptionalConfig(ctx)
	if err != nil {
		return nil, nil, err
	}
	saved := &plan.Saved{Remove: &o.Removal, Options: plan.Options{NoVerify: o.NoVerify}}
	if !reflect.DeepEqual(c, config.Empty()) {
		saved.Config = cluster.JSON(c)
	}
	return saved, c, nil
}

func validateRemoval(r plan.Removal) error {
	switch some := len(r.Hosts)+len(r.Pools) > 0; {
	case r.Cluster != "" && (some || r.All):
		return errors.New("--delete-cluster deletes all of a cluster; leave out --host, --pool and --all")
	case r.All && some:
		return errors.New("--all removes every pool; leave out --host and --pool")
	case r.Cluster == "" && !r.All && !some:
		return errors.New("name what to remove with --host, --pool, --all or --delete-cluster")
	case r.Restore && !r.All:
		return errors.New("--restore needs --all: the changes that it reverses are needed while any Windows node stays")
	case r.Forget && !some:
		return errors.New("--forget needs --host or --pool: name the machines that are gone")
	}
	return nil
}

func (s *session) planRemoval(ctx context.Context, r *plan.Removal, noVerify bool) (*planResult, error) {
	if r.Cluster != "" {
		deletion, err := s.connection.PlanDeletion(ctx)
		if err != nil {
			return nil, err
		}
		return s.lifecycleResult(deletion)
	}
	found, in, err := s.readForPlanning(ctx)
	if err != nil {
		return nil, err
	}
	if r.All {
		if err := in.Snapshot.Require(snapshot.OwnKinds...); err != nil {
			return nil, err
		}
	}
	if r.Forget && !s.provider.Info().HasHosts {
		return nil, errors.New("--forget is for hosts that you supply; dormer resets no machine on this platform, so leave it out")
	}
	in.NoVerify = noVerify
	p := plan.New()
	if err := platform.Remove(found, in, p, *r); err != nil {
		return nil, err
	}
	p.AssessImpact(in.Snapshot)
	return &planResult{plan: p, input: in, platformCluster: found}, nil
}
