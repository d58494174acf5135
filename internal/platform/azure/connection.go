package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

// connection reaches a workload cluster and its management cluster.
type connection struct {
	platform.BaseConnection
	request platform.Request
	// management is nil until a Cluster is named, and if the kubeconfig names only the workload cluster.
	management *Management
}

func connect(ctx context.Context, r platform.Request) (*connection, error) {
	named := r.Flags.Clusters[platformName]
	if r.Removal != nil {
		named = cmp.Or(named, r.Removal.AzureCluster)
		r.Removal.AzureCluster = named
	}
	if err := cmp.Or(nameCluster(r.Config, "--delete-cluster", r.ClusterToDelete()),
		nameCluster(r.Config, "--azure-cluster", named)); err != nil {
		return nil, err
	}
	base, err := r.ConnectByKubeconfig()
	c := &connection{BaseConnection: base, request: r}
	if err != nil {
		return nil, c.withManagementAdvice(err)
	}
	if r.Config.Azure.Cluster == "" {
		return c, nil
	}
	return c, c.connectThroughManagement(ctx)
}

// nameCluster puts a flag's [NAMESPACE/]NAME into the configuration, and refuses a configuration that names another cluster.
func nameCluster(cfg *config.Config, flag, key string) error {
	if key == "" {
		return nil
	}
	named := config.Azure{Cluster: key, Namespace: cfg.Azure.Namespace}
	if namespace, name, qualified := strings.Cut(key, "/"); qualified {
		named = config.Azure{Cluster: name, Namespace: namespace}
	}
	if len(validation.IsDNS1123Subdomain(named.Cluster))+len(validation.IsDNS1123Label(named.ClusterNamespace())) > 0 {
		return fmt.Errorf("%s %q: use the NAME or NAMESPACE/NAME of a Cluster, as `kubectl get clusters -A` lists it", flag, key)
	}
	if cfg.Azure.Cluster != "" && (cfg.Azure.Cluster != named.Cluster || cfg.Azure.ClusterNamespace() != named.ClusterNamespace()) {
		return fmt.Errorf("%s names %s, and the configuration is for %s/%s; correct the name, or name another file with -f",
			flag, key, cfg.Azure.ClusterNamespace(), cfg.Azure.Cluster)
	}
	cfg.Azure.Cluster, cfg.Azure.Namespace = named.Cluster, named.Namespace
	return nil
}

// connectThroughManagement treats the kubeconfig's cluster as the management cluster, and connects to the workload cluster through it.
func (c *connection) connectThroughManagement(ctx context.Context) error {
	m, err := openManagement(ctx, c.API.Client, c.request.Config.Azure)
	if err != nil {
		return c.withManagementAdvice(err)
	}
	m.newClient = c.request.NewClient
	role, err := m.readRole(ctx)
	if err != nil || role == workloadOnly {
		return err
	}
	c.management = m
	c.API.Management = &platform.Management{Management: m.Management, Namespace: m.Namespace, Name: m.Name, ID: m.ID}
	c.API.MayNotExist = c.request.Config.Azure.New != nil || c.request.ClusterToDelete() != ""
	if role != selfManaged {
		// This is not an error yet, because creating and deleting a cluster need only the management cluster.
		c.API.Client, c.API.Unreachable = m.connectWorkload(ctx)
	}
	return nil
}

func (c *connection) withManagementAdvice(err error) error {
	if c.request.Config.Azure.New == nil {
		return err
	}
	return fmt.Errorf("%w\n%s", err, howToGetManagementCluster)
}

// Read takes the Cluster's name from the nodes if the configuration has none, as for a cluster that manages itself.
func (c *connection) Read(ctx context.Context, s *snapshot.Snapshot) (platform.Cluster, error) {
	client, cfg := c.API.Client, c.request.Config
	if named := clusterNameOf(s.Nodes); cfg.Azure.Cluster == "" && named.Cluster != "" {
		cfg.Azure.Cluster, cfg.Azure.Namespace = named.Cluster, named.Namespace
		if err := c.connectThroughManagement(ctx); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(cfg.Pools, hasAzureBlock); i >= 0 && cfg.Azure.Cluster == "" {
		return nil, fmt.Errorf("pool %s has an azure block, but Cluster API did not create the cluster at %s; "+
			"if that is the management cluster, name the workload cluster under azure.cluster", cfg.Pools[i].Name, s.Server)
	}
	if c.management == nil {
		return nil, fmt.Errorf("the cluster at %s does not contain its own Cluster API objects; "+
			"name its management cluster with --kubeconfig or --context, and pass --azure-cluster %s/%s",
			s.Server, cfg.Azure.ClusterNamespace(), cmp.Or(cfg.Azure.Cluster, "NAME"))
	}
	return c.management.readCluster(ctx, client, s, c.request)
}

func (c *connection) PlanCreation(ctx context.Context, planWindows plan.Stage) (*platform.LifecyclePlan, error) {
	if c.management == nil {
		return nil, nil
	}
	cfg := c.request.Config
	creation, err := c.management.readNewCluster(ctx, cfg.Azure, c.request.Networks)
	if creation == nil || err != nil {
		return nil, err
	}
	identity, err := snapshot.ReadIdentity(ctx, c.management.Client)
	if err != nil {
		return nil, err
	}
	p := creation.plan(cfg, func(ctx context.Context, run *plan.Run) (*plan.Plan, error) {
		c.API.Client, c.API.Unreachable = c.management.connectWorkload(ctx)
		if c.API.Unreachable != nil {
			return nil, c.API.Unreachable
		}
		return planWindows(ctx, run)
	})
	return &platform.LifecyclePlan{Plan: p, Name: path.Join(cfg.Azure.Namespace, cfg.Azure.Cluster), Snapshot: identity}, nil
}

func (c *connection) PlanDeletion(ctx context.Context) (*platform.LifecyclePlan, error) {
	if c.management == nil {
		return nil, errors.New("--delete-cluster: the kubeconfig names that cluster itself; " +
			"name its management cluster with --kubeconfig or --context")
	}
	identity, err := snapshot.ReadIdentity(ctx, c.management.Client)
	if err != nil {
		return nil, err
	}
	p, err := c.management.planDeletion(ctx, c.API.Client, c.API.Unreachable)
	return &platform.LifecyclePlan{Plan: p, Snapshot: identity}, err
}
