package cli

import (
	"cmp"
	"context"
	"fmt"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// planEKSCreation gives a nil plan unless the file asks for a cluster that has still to be made.
func (s *session) planEKSCreation(ctx context.Context, options plan.Options) (*survey, *plan.Plan, error) {
	if s.created {
		return nil, nil, nil
	}
	creation, err := s.account.ReadCreation(ctx, s.config)
	if creation == nil || err != nil {
		return nil, nil, err
	}
	if s.unidentified != nil {
		return nil, nil, s.unidentified
	}
	p := creation.Plan(func(ctx context.Context, _ *plan.Run) (*plan.Plan, error) {
		s.unreached = s.dial(ctx)
		if s.unreached == nil {
			_, s.unreached = snapshot.ReadIdentity(ctx, s.client)
		}
		if s.unreached != nil {
			return nil, fmt.Errorf("all of the cluster but its Windows side is ready, and `dormer apply` with the same configuration carries on from wherever the API server answers. It does not here: %w", s.unreached)
		}
		s.created = true
		_, rest, err := s.plan(ctx, plan.Options{NoVerify: options.NoVerify})
		if err == nil {
			rest.WorkloadClient = s.client
		}
		return rest, err
	})
	return &survey{Input: steps.Input{Snapshot: creation.Snapshot(), Config: s.config}, managementOnly: true}, p, until(p, options.Until)
}

// isForEKS reports whether the file or a flag says so, for a command that may have no cluster to ask.
func (a *app) isForEKS(c *config.Config) bool {
	return c.Platform == "eks" || cmp.Or(c.EKS.Cluster, c.EKS.Region, a.reach.Cluster, a.reach.Region, a.reach.Profile) != ""
}

// nameEKSCluster takes the cluster to delete for one that the file created. A file or a flag that names another is a mistake.
func (a *app) nameEKSCluster(c *config.Config, name string) error {
	if other := cmp.Or(a.reach.Cluster, c.EKS.Cluster, name); other != name || cmp.Or(c.EKS.Cluster, name) != name {
		return fmt.Errorf("--delete-cluster names %s, and the configuration is for %s", name, cmp.Or(c.EKS.Cluster, other))
	}
	c.EKS.Cluster, c.EKS.New = name, cmp.Or(c.EKS.New, &config.NewEKS{})
	return nil
}

func (s *session) planEKSDeletion(ctx context.Context) (*survey, *plan.Plan, error) {
	deletion, err := s.account.ReadDeletion(ctx, s.config, s.client, s.unreached)
	if err != nil {
		return nil, nil, err
	}
	// A cluster that is gone, or going already, has no identity left to compare.
	id, unread := deletion.ID()
	if s.unidentified != nil && (id != "" || unread != nil) {
		return nil, nil, s.unidentified
	}
	return &survey{Input: steps.Input{Snapshot: deletion.Snapshot(), Config: s.config}, managementOnly: true}, deletion.Plan(), nil
}
