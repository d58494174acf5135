package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

func (a *app) removeCommand() *cobra.Command {
	var target platform.Target
	var consent consent
	var noVerify, dryRun, skipHosts bool
	cmd := &cobra.Command{
		Use:   "remove (--host HOST | --pool POOL | --all | --delete-cluster NAME)",
		Short: "Drain and take out a host, a pool, or all of dormer's work",
		Long: `Drain nodes within their disruption budgets, reset their hosts and delete them.
It deletes only what dormer made. Changes to other people's objects stay unless
--restore reverses them, which restarts Linux pods.`,
		Example: "  dormer remove --host 10.0.0.21\n  dormer remove --all --restore --allow-outage",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch some := len(target.Hosts)+len(target.Pools) > 0; {
			case target.Cluster != "" && (some || target.All):
				return errors.New("--delete-cluster deletes all of a cluster; leave out --host, --pool and --all")
			case target.Cluster == "" && some == target.All:
				return errors.New("say what to remove: --host or --pool, or else --all")
			case target.Restore && !target.All:
				return errors.New("--restore needs --all: the changes that it reverses are needed while any Windows node stays")
			case target.Forget && !some:
				return errors.New("--forget needs --host or --pool: name the machines that are gone")
			case skipHosts && !dryRun:
				return errors.New("--skip-hosts needs --dry-run: each machine is identified before its node is drained")
			}
			s, err := a.openToPlan(cmd.Context(), func() (*config.Config, error) {
				c, err := a.loadConfigIfAny()
				if err != nil {
					return nil, err
				}
				if target.Cluster != "" && a.isForEKS(c) {
					return c, a.nameEKSCluster(c, target.Cluster)
				}
				return c, nameAzureCluster(c, "--delete-cluster", target.Cluster)
			})
			if err != nil {
				return err
			}
			found, p, err := s.planRemoval(cmd.Context(), target, noVerify)
			if err == nil {
				err = s.inspectHosts(cmd.Context(), "remove", found, p, skipHosts)
			}
			if err != nil {
				return err
			}
			if dryRun {
				a.showPlan(found, p, false)
				return p.Refusal()
			}
			return s.execute(cmd.Context(), found, p, consent, func(ctx context.Context) (*plan.Plan, error) {
				_, now, err := s.planRemoval(ctx, target, noVerify)
				return now, err
			})
		},
	}
	a.addCommonFlags(cmd)
	a.addProbeFlags(cmd)
	consent.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&target.Hosts, "host", nil, "A `HOST` by its address or its node's name; may be repeated")
	flags.StringSliceVar(&target.Pools, "pool", nil, "All nodes of a `POOL`; may be repeated")
	flags.BoolVar(&target.All, "all", false, "All nodes and objects that dormer added")
	flags.StringVar(&target.Cluster, "delete-cluster", "", "The whole cluster `[NAMESPACE/]NAME`, if dormer created it; on EKS without a file, add --region")
	flags.BoolVar(&target.Restore, "restore", false, "With --all: also reverse the changes to other people's objects")
	flags.BoolVar(&target.Force, "force", false, "Also evict pods that no controller would start again, and remove a pool whose workloads fit no other node")
	flags.BoolVar(&target.Forget, "forget", false, "Do not reset the machines, because they are gone for good or were reset by hand")
	flags.BoolVar(&skipHosts, "skip-hosts", false, "With --dry-run: do not contact the hosts")
	flags.BoolVar(&noVerify, "no-verify", false, "Run no probe pods, before or after")
	flags.BoolVar(&dryRun, "dry-run", false, "Show the steps and change nothing")
	flags.IntVar(&a.parallel, "parallel", defaultParallel, "How many steps or hosts to work on at once")
	return cmd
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
	found.NoVerify = noVerify
	p := plan.New()
	if err := found.platform.Remove(found.Basis, p, target); err != nil {
		return nil, nil, err
	}
	return found, p, s.refuseStranding(ctx, p, target)
}

// refuseStranding reads the cluster as check does, since planning knows too few kinds of workload.
func (s *session) refuseStranding(ctx context.Context, p *plan.Plan, target platform.Target) error {
	if len(target.Pools) == 0 {
		return nil
	}
	seen, _, err := snapshot.Examine(ctx, snapshot.Input{Client: s.client})
	if err == nil {
		change.RefuseStranding(p, seen, s.config, target.Pools, target.Force)
	}
	return err
}
