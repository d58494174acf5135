package cli

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/kubeadm"
	"dormer.dev/dormer/internal/snapshot"
)

type removeOptions struct {
	removal plan.Removal
	consent consent
	// out saves the plan, and planFile names one that was saved.
	out, planFile               string
	noVerify, dryRun, skipHosts bool
}

func (a *app) removeCommand() *cobra.Command {
	var o removeOptions
	cmd := &cobra.Command{
		Use:   "remove (--host HOST | --pool POOL | --all | --delete-cluster NAME | --plan FILE)",
		Short: "Drain and take out a host, a pool, or all of dormer's work",
		Long: `Drain nodes within their disruption budgets, reset their hosts and delete them.
It deletes only what dormer made. Changes to other people's objects stay unless
--restore reverses them, which restarts Linux pods.

With --out it only saves the plan, which --plan carries out later.`,
		Example: `  dormer remove --host 10.0.0.21
  dormer remove --all --restore --allow-outage
  dormer remove --pool old --out removal.plan
  dormer remove --plan removal.plan`,
		Args: o.consent.noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.remove(cmd.Context(), o) },
	}
	a.addCommonFlags(cmd)
	a.addProbeFlags(cmd)
	o.consent.addFlags(cmd)
	addFullFlag(cmd, &o.consent.full)
	flags := cmd.Flags()
	flags.StringSliceVar(&o.removal.Hosts, "host", nil, "A `HOST` by its address or its node's name; may be repeated")
	flags.StringSliceVar(&o.removal.Pools, "pool", nil, "All nodes of a `POOL`; may be repeated")
	flags.BoolVar(&o.removal.All, "all", false, "All nodes and objects that dormer added")
	flags.StringVar(&o.removal.Cluster, "delete-cluster", "",
		"The whole cluster `[NAMESPACE/]NAME`, if dormer created it; on EKS without a file, add --region")
	flags.BoolVar(&o.removal.Restore, "restore", false, "With --all: also reverse the changes to other people's objects")
	flags.BoolVar(&o.removal.Forget, "forget", false, "Do not reset the machines, because they are gone for good or were reset by hand")
	flags.BoolVar(&o.skipHosts, "skip-hosts", false, "With --dry-run or --out: do not contact the hosts")
	flags.BoolVar(&o.noVerify, "no-verify", false, "Run no probe pods, before or after")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Show the steps and change nothing")
	flags.Var(fileName{&o.out}, "out", "Save the plan to this `FILE`, for show and remove --plan, and change nothing")
	flags.Var(fileName{&o.planFile}, "plan", "Do exactly what this `FILE` from remove --out holds, or nothing")
	flags.IntVar(&a.parallel, "parallel", defaultParallel, "How many steps or hosts to work on at once")
	for _, savedInThePlan := range []string{"file", "host", "pool", "all", "delete-cluster", "restore", "forget", "no-verify", "out"} {
		cmd.MarkFlagsMutuallyExclusive("plan", savedInThePlan)
	}
	return cmd
}

func validateRemoval(r plan.Removal) error {
	switch some := len(r.Hosts)+len(r.Pools) > 0; {
	case r.Cluster != "" && (some || r.All):
		return errors.New("--delete-cluster deletes all of a cluster; leave out --host, --pool and --all")
	case r.Cluster == "" && some == r.All:
		return errors.New("say what to remove: --host or --pool, or else --all")
	case r.Restore && !r.All:
		return errors.New("--restore needs --all: the changes that it reverses are needed while any Windows node stays")
	case r.Forget && !some:
		return errors.New("--forget needs --host or --pool: name the machines that are gone")
	}
	return nil
}

func (a *app) remove(ctx context.Context, o removeOptions) error {
	o.dryRun = o.dryRun || o.out != ""
	if o.skipHosts && !o.dryRun {
		return errors.New("--skip-hosts needs --dry-run or --out: each machine is identified before its node is drained")
	}
	request, c, err := a.loadRemoval(ctx, o)
	if err != nil {
		return err
	}
	file, err := a.prepareOutput(o.out, planOutput, c)
	if err != nil {
		return err
	}
	r := request.Remove
	s, err := a.connectToRemove(ctx, c, r)
	if err != nil {
		return err
	}
	target := platform.Target{Hosts: r.Hosts, Pools: r.Pools, All: r.All, Cluster: r.Cluster, Restore: r.Restore, Forget: r.Forget}
	found, p, err := s.planRemoval(ctx, target, request.Options.NoVerify)
	if err == nil && o.planFile != "" {
		err = s.requireSame(request, found, p)
	}
	if err == nil {
		err = s.inspectHosts(ctx, "remove", found, p, o.skipHosts)
	}
	if err != nil {
		return err
	}
	if !o.dryRun {
		return s.execute(ctx, found, p, o.consent, func(ctx context.Context) (*plan.Plan, error) {
			_, now, err := s.planRemoval(ctx, target, request.Options.NoVerify)
			return now, err
		})
	}
	a.showPlan(found, p, o.consent.full)
	// A dry run fails for stranded workloads as the removal would. A saved plan gets its consent when it is carried out.
	if file == nil && p.NeedsConsent(plan.ForceFlag) && !o.consent.Force {
		return p.RefusalWithout(o.consent.Consent)
	}
	if err := p.Refusal(); err != nil || file == nil {
		return err
	}
	if r.Cluster != "" {
		r.ClusterUID = s.clusterIDIfAny(ctx)
	}
	return a.save(file, found, p, *request)
}

// loadRemoval gives what to remove, from a saved plan or from the flags. The latter has no steps yet.
func (a *app) loadRemoval(ctx context.Context, o removeOptions) (*plan.Saved, *config.Config, error) {
	if o.planFile != "" {
		return a.loadSaved(o.planFile, "remove")
	}
	if err := validateRemoval(o.removal); err != nil {
		return nil, nil, err
	}
	c, err := a.load(ctx, a.loadConfigIfAny)
	if err != nil {
		return nil, nil, err
	}
	request := &plan.Saved{Remove: &o.removal, Options: plan.Options{NoVerify: o.noVerify}}
	if !reflect.DeepEqual(c, config.Empty()) {
		request.Config = cluster.JSON(c)
	}
	return request, c, nil
}

// connectToRemove takes the cluster's name from the flags, or else from the removal, and leaves it in both.
func (a *app) connectToRemove(ctx context.Context, c *config.Config, r *plan.Removal) (*session, error) {
	a.reach.Cluster, a.reach.Region = cmp.Or(a.reach.Cluster, r.EKSCluster), cmp.Or(a.reach.Region, r.Region)
	a.azureCluster, a.deletesCluster = cmp.Or(a.azureCluster, r.AzureCluster), r.Cluster != ""
	r.EKSCluster, r.Region, r.AzureCluster = a.reach.Cluster, a.reach.Region, a.azureCluster
	var err error
	if a.deletesCluster && a.isForEKS(c) {
		// The next person may name the account in another way than by --profile.
		r.EKSCluster = r.Cluster
		err = a.nameEKSCluster(c, r.Cluster)
	} else {
		err = nameAzureCluster(c, "--delete-cluster", r.Cluster)
	}
	if err != nil {
		return nil, err
	}
	return a.connect(ctx, c)
}

func (s *session) planRemoval(ctx context.Context, target platform.Target, noVerify bool) (*survey, *plan.Plan, error) {
	if target.Cluster != "" && s.config.EKS.New != nil {
		return s.planEKSDeletion(ctx)
	} else if target.Cluster != "" {
		return s.planAzureDeletion(ctx)
	}
	found, err := s.survey(ctx)
	if err == nil && target.All {
		err = found.Snapshot.Require(snapshot.OwnKinds...)
	}
	if err != nil {
		return nil, nil, err
	}
	if _, hasHosts := found.platform.(*kubeadm.Cluster); target.Forget && !hasHosts {
		return nil, nil, errors.New("--forget is for the hosts of a kubeadm cluster; dormer resets no machine on this platform, so leave it out")
	}
	found.NoVerify = noVerify
	p := plan.New()
	if err := platform.Remove(found.platform, found.Input, p, target); err != nil {
		return nil, nil, err
	}
	p.AssessImpact(found.Snapshot)
	return found, p, nil
}
