package eks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/lifecycle"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// connection reaches a cluster's API server and its AWS account.
type connection struct {
	platform.BaseConnection
	request platform.Request
	account *account
	// created is set once this run has created the cluster, which AWS may take a moment to show.
	created bool
}

// newClient does not contact the API server.
func (c *connection) newClient(ctx context.Context) (*cluster.Client, error) {
	settings, err := c.restConfig(ctx)
	if err != nil {
		return nil, err
	}
	if c.account.settings.Cluster != "" {
		settings.Dial = c.account.dial(settings.Host)
	}
	return c.request.NewClient(settings)
}

func (c *connection) restConfig(ctx context.Context) (*rest.Config, error) {
	if c.account.settings.Connect == config.ConnectByAWS {
		return c.account.restConfig(ctx)
	}
	settings, name, err := c.request.Kubeconfig()
	if errors.Is(err, platform.ErrNoKubeconfig) && c.account.settings.Cluster != "" {
		return c.account.restConfig(ctx)
	}
	if err != nil {
		return nil, err
	}
	c.account.learn(name, settings)
	return settings, nil
}

// Read reads what planning needs from AWS and from the cluster.
func (c *connection) Read(ctx context.Context, s *snapshot.Snapshot) (platform.Cluster, error) {
	reader, err := c.account.findCluster(ctx, c.API.Client, s, c.request.Config.EKS)
	if err != nil {
		return nil, err
	}
	if err := reader.ReadAll(ctx, c.API.Client, c.request.Config); err != nil {
		return nil, err
	}
	inv, aws := reader.Inventory, resource.NewBinder(reader.API)
	addons := c.request.Addons.For(environment)
	return &Cluster{inv: inv, ipam: ipamPlanner{inv, aws}, pools: pool.NewPlanner(inv, aws, addons), addons: addons}, nil
}

func (c *connection) ReadCloud(ctx context.Context, s *snapshot.Snapshot) (json.RawMessage, []string) {
	if !s.IsEKS() {
		return nil, nil
	}
	return c.account.readForRules(ctx, c.API.Client, s)
}

func (c *connection) finder(ctx context.Context) (lifecycle.Finder, error) {
	api, err := c.account.connect(ctx)
	kubeconfig := *c.request.Flags.Kubectl.KubeConfig
	return lifecycle.Finder{API: api, Config: c.request.Config, Settings: c.account.settings, Kubeconfig: kubeconfig}, err
}

func (c *connection) PlanCreation(ctx context.Context, planWindows plan.Stage) (*platform.LifecyclePlan, error) {
	if c.created || c.request.Config.EKS.New == nil {
		return nil, nil
	}
	finder, err := c.finder(ctx)
	if err != nil {
		return nil, err
	}
	creation, err := finder.ReadCreation(ctx)
	if creation == nil || err != nil {
		return nil, err
	}
	p := creation.Plan(func(ctx context.Context, run *plan.Run) (*plan.Plan, error) {
		if err := c.reachNewCluster(ctx); err != nil {
			return nil, fmt.Errorf("the cluster is ready except for its Windows nodes, but its API server does not answer here. "+
				"To continue, run `dormer apply` with the same configuration on a machine that reaches it: %w", err)
		}
		c.created = true
		return planWindows(ctx, run)
	})
	return &platform.LifecyclePlan{Plan: p, Name: c.request.Config.EKS.Cluster, Snapshot: creation.Snapshot()}, nil
}

func (c *connection) reachNewCluster(ctx context.Context) error {
	c.API.Client, c.API.Unreachable = c.newClient(ctx)
	if c.API.Unreachable == nil {
		_, c.API.Unreachable = snapshot.ReadIdentity(ctx, c.API.Client)
	}
	return c.API.Unreachable
}

func (c *connection) PlanDeletion(ctx context.Context) (*platform.LifecyclePlan, error) {
	finder, err := c.finder(ctx)
	if err != nil {
		return nil, err
	}
	deletion, err := finder.ReadDeletion(ctx, c.API.Client, c.API.Unreachable)
	if err != nil {
		return nil, err
	}
	return &platform.LifecyclePlan{Plan: deletion.Plan(), Snapshot: deletion.Snapshot(), Gone: deletion.IsGone()}, nil
}

func (c *connection) ExportCreation(ctx context.Context) (*platform.Module, *plan.Plan, error) {
	if c.request.Config.EKS.New == nil {
		return nil, nil, nil
	}
	finder, err := c.finder(ctx)
	if err != nil {
		return nil, nil, err
	}
	creation, err := finder.ReadExport(ctx)
	if err != nil {
		return nil, nil, err
	}
	module, p := creation.Terraform()
	return module, p, nil
}

// Exports offers Terraform and user data.
func (k *Cluster) Exports() platform.Exports {
	return platform.Exports{
		Terraform: k.terraform,
		UserData: func(c *config.Config, p *plan.Plan, listed config.Pool) (platform.Launch, error) {
			launch, err := k.pools.Launch(c, listed.Name)
			if pending := pool.NeededByInstances(p); err == nil && len(pending) > 0 {
				err = errors.New("the cluster is not ready for an instance: " + words.List(pending) + " must be done first. Run `dormer apply`")
			}
			return launch, err
		},
	}
}
