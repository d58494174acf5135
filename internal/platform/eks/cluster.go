// Package eks adds Windows nodes to a cluster on Amazon EKS. It is the entry point to the packages below it.
package eks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
)

// Cluster plans the work on one EKS cluster.
type Cluster struct {
	inv    *inventory.Inventory
	aws    resource.Binder
	pools  *pool.Planner
	addons addon.List
}

// read reads the platform's own facts.
func (a *account) read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot, c *config.Config, addons addon.List) (platform.Cluster, error) {
	found, err := a.findCluster(ctx, client, s)
	if err != nil {
		return nil, err
	}
	reader, aws := inventory.NewReader(a.api, found, s, c.EKS), resource.NewBinder(a.api)
	if err := reader.ReadAll(ctx, client, c); err != nil {
		return nil, err
	}
	return &Cluster{inv: reader.Inventory, aws: aws, pools: pool.NewPlanner(reader.Inventory, aws), addons: addons.For(environment)}, nil
}

// Describe lists what was found.
func (k *Cluster) Describe() []string {
	found := []string{"EKS " + k.inv.Cluster.Name + " in " + k.inv.Cluster.Region, "authentication by " + k.inv.Cluster.AuthMode}
	if !k.inv.Cluster.Public {
		found = append(found, "a private endpoint")
	}
	if k.isIsolated() {
		found = append(found, "subnets with no route out")
	}
	return found
}

// isIsolated reports whether nodes that name no subnets would have no route out.
func (k *Cluster) isIsolated() bool {
	return slices.ContainsFunc(pool.SubnetsFor(k.inv, config.EKSPool{}), func(s inventory.Subnet) bool { return s.Isolated })
}

// Inspect has no machine to ask.
func (k *Cluster) Inspect(context.Context, steps.Input, *plan.Plan, int) {}

// Pools lists the Windows pools of which anything is left.
func (k *Cluster) Pools(c *config.Config) []string {
	return slices.DeleteFunc(k.inv.PoolNames(config.Empty()), func(name string) bool { return k.inv.IsLinuxPool(c, name) })
}

// PoolChanges says what the plan's steps, or an export, do to the nodes of each Windows pool.
func (k *Cluster) PoolChanges(in steps.Input, p *plan.Plan) []guard.PoolChange {
	return k.pools.PoolChanges(in, p)
}

// terraform describes the file's pools for this cluster, and blocks p for what stands in their way.
func (k *Cluster) terraform(c *config.Config, p *plan.Plan) (*platform.Module, error) {
	if k.inv.Cluster.Tags[inventory.ExportTag] != "" {
		return nil, fmt.Errorf("the cluster %s came from an export, and Terraform would destroy it for one that holds only its pools; put eks.new back", k.inv.Cluster.Name)
	}
	pools := slices.DeleteFunc(pool.List(k.inv, c), func(np pool.Pool) bool {
		manager := k.inv.ManagerOf(np.Name)
		return manager != "" && manager != inventory.ByTerraform
	})
	if len(pools) == 0 {
		return nil, errors.New("the file has no pool that is still to be made, so there is nothing to export")
	}
	x := pool.NewExporter(k.inv)
	if err := x.WriteClusterChanges(addOnStep); err != nil {
		return nil, err
	}
	x.WritePools(p, pools)
	if k.inv.Cluster.AuthMode == inventory.AuthConfigMap {
		x.Notes = append(x.Notes, "The cluster maps roles in aws-auth, which Terraform can only own whole, so the module leaves it alone. Until each pool's role has its item there, its nodes do not join, or have no DNS. `dormer apply` adds that one item afterwards.")
	}
	return x.Module(false), nil
}
