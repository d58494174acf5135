package eksctl

import (
	"context"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/words"
)

// Connection is a configuration that is just enough to reach the refused file's cluster.
func (e *RefusedError) Connection() *config.Config {
	c := config.Empty()
	c.EKS = *e.Cluster
	return c
}

// WithoutExisting translates the file again, without the refused node groups that another tool has created already.
func (e *RefusedError) WithoutExisting(ctx context.Context, client *cluster.Client) (*Result, error) {
	var existing []string
	for _, name := range e.Groups {
		hasNodes := func(label string) bool {
			nodes, _ := client.List(ctx, cluster.Nodes.Named("", ""), label+"="+name+",!"+config.PoolLabel)
			return len(nodes) > 0
		}
		if hasNodes("alpha.eksctl.io/nodegroup-name") || hasNodes("eks.amazonaws.com/nodegroup") {
			existing = append(existing, name)
		}
	}
	return e.Without(existing)
}

// Describe names the cluster, and counts its Windows and Linux pools.
func (r *Result) Describe() []string {
	c, which := r.Config, "the existing EKS cluster "
	if c.EKS.New != nil {
		which = "the new EKS cluster "
	}
	return []string{which + c.EKS.Cluster, words.Count(len(c.Pools), "Windows pool"), words.Count(len(c.EKS.LinuxPools), "Linux pool")}
}
