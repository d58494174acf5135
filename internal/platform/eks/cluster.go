// Package eks adds Windows nodes to a cluster on Amazon EKS. It is the entry point to the packages below it.
package eks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
)

// Cluster plans the work on one EKS cluster.
type Cluster struct {
	inv    *inventory.Inventory
	ipam   ipamPlanner
	pools  *pool.Planner
	addons addon.List
}

// Describe lists what was found.
func (k *Cluster) Describe() []string {
	found := []string{"EKS " + k.inv.Cluster.Name + " in " + k.inv.Cluster.Region, "authentication by " + k.inv.Cluster.AuthMode}
	if !k.inv.Cluster.Public {
		found = append(found, "a private endpoint")
	}
	if k.isIsolated() {
		found = append(found, "subnets without internet access")
	}
	return found
}

// isIsolated reports whether a pool with the default subnets would have no internet access.
func (k *Cluster) isIsolated() bool {
	return slices.ContainsFunc(pool.SubnetsFor(k.inv, config.EKSPool{}), func(s inventory.Subnet) bool { return s.Isolated })
}

// Inspect does nothing, because dormer does not log in to EC2 instances.
func (k *Cluster) Inspect(context.Context, steps.Input, *plan.Plan, int) {}

// Pools lists the Windows pools that still have any resource.
func (k *Cluster) Pools(c *config.Config) []string {
	return slices.DeleteFunc(k.inv.PoolNames(config.Empty()), func(name string) bool { return k.inv.IsLinuxPool(c, name) })
}

// PoolChanges says what the plan's steps, or an export, do to the nodes of each Windows pool.
func (k *Cluster) PoolChanges(in steps.Input, p *plan.Plan) []guard.PoolChange {
	return k.pools.PoolChanges(in, p)
}

// terraform exports the configuration's pools for this cluster, and adds a blocker to p for each problem.
func (k *Cluster) terraform(c *config.Config, p *plan.Plan) (*platform.Module, error) {
	if k.inv.Cluster.Tags[inventory.ExportTag] != "" {
		return nil, fmt.Errorf("the cluster %s was created from an export, "+
			"and Terraform would destroy it if the next export had only its pools; add eks.new to the file again", k.inv.Cluster.Name)
	}
	pools := slices.DeleteFunc(pool.List(k.inv, c), func(np pool.Pool) bool {
		manager := k.inv.ManagerOf(np.Name)
		return manager != "" && manager != inventory.ByTerraform
	})
	if len(pools) == 0 {
		return nil, errors.New("the file has no pool left to create, so there is nothing to export")
	}
	x := pool.NewExporter(k.inv)
	if err := x.WriteClusterChanges(addOnStep); err != nil {
		return nil, err
	}
	x.WritePools(p, pools)
	if k.inv.Cluster.AuthMode == inventory.AuthConfigMap {
		x.Notes = append(x.Notes,
			"The cluster maps roles in aws-auth, which Terraform can only manage as a whole, so the module does not change it. "+
				"Until a pool's role is mapped there, its nodes do not join or have no DNS. Run `dormer apply` afterwards to add the mapping.")
	}
	return x.Module(false), nil
}
