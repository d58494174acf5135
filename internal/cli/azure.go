package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/azure"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// nameAzureCluster lays a flag's [NAMESPACE/]NAME over the file. A file that names another cluster is a mistake.
func nameAzureCluster(c *config.Config, flag, key string) error {
	if key == "" {
		return nil
	}
	named := config.Azure{Cluster: key, Namespace: c.Azure.Namespace}
	if namespace, name, qualified := strings.Cut(key, "/"); qualified {
		named = config.Azure{Cluster: name, Namespace: namespace}
	}
	if len(validation.IsDNS1123Subdomain(named.Cluster))+len(validation.IsDNS1123Label(named.ClusterNamespace())) > 0 {
		return fmt.Errorf("%s %q: use the NAME or NAMESPACE/NAME of a Cluster, as `kubectl get clusters -A` lists it", flag, key)
	}
	if c.Azure.Cluster != "" && (c.Azure.Cluster != named.Cluster || c.Azure.ClusterNamespace() != named.ClusterNamespace()) {
		return fmt.Errorf("%s names %s, and the configuration is for %s/%s", flag, key, c.Azure.ClusterNamespace(), c.Azure.Cluster)
	}
	c.Azure.Cluster, c.Azure.Namespace = named.Cluster, named.Namespace
	return nil
}

// reachAzure takes the cluster of the kubeconfig for the management cluster, and goes on to the workload cluster.
func (s *session) reachAzure(ctx context.Context) error {
	m, err := azure.Open(ctx, s.client, s.config.Azure)
	if err != nil {
		return s.withHowToManage(err)
	}
	m.Route = func(settings *rest.Config) error {
		if reach := s.account.Settings; reach.Proxy == "" && reach.JumpHost == "" {
			return nil
		}
		return s.route(settings)
	}
	role, err := m.Role(ctx)
	if err != nil || role == azure.WorkloadOnly {
		return err
	}
	s.management = m
	if role == azure.SelfManaged {
		return nil
	}
	// Creating and deleting a cluster need no more, so the commands that do decide.
	s.client, s.unreached = m.Workload(ctx)
	return nil
}

func (s *session) withHowToManage(err error) error {
	if s.config.Azure.New == nil {
		return err
	}
	return fmt.Errorf("%w\n%s", err, azure.HowToManage)
}

// readAzure is the platform's Reader. A cluster that manages itself needs no azure block.
func (s *session) readAzure(ctx context.Context, client *cluster.Client, seen *snapshot.Snapshot, c *config.Config) (platform.Platform, error) {
	if named := azure.NameOn(seen.Nodes); c.Azure.Cluster == "" && named.Cluster != "" {
		c.Azure.Cluster, c.Azure.Namespace = named.Cluster, named.Namespace
		if err := s.reachAzure(ctx); err != nil {
			return nil, err
		}
	}
	if s.management == nil {
		return nil, fmt.Errorf("the cluster at %s does not hold its own Cluster API objects; name its management cluster with --kubeconfig or --context, and pass --azure-cluster %s/%s",
			seen.Server, c.Azure.ClusterNamespace(), cmp.Or(c.Azure.Cluster, "NAME"))
	}
	return s.management.Read(ctx, client, seen, c)
}

// surveyManagement is for work that the management cluster does alone.
func (s *session) surveyManagement(ctx context.Context) (*survey, error) {
	seen, err := snapshot.ReadIdentity(ctx, s.management.Client)
	return &survey{Input: steps.Input{Snapshot: seen, Config: s.config}, managementOnly: true}, err
}

// planAzureCreation gives a nil plan unless the cluster has still to be made.
func (s *session) planAzureCreation(ctx context.Context, options plan.Options) (*survey, *plan.Plan, error) {
	creation, err := s.management.ReadCreation(ctx, s.config.Azure)
	if creation == nil || err != nil {
		return nil, nil, err
	}
	found, err := s.surveyManagement(ctx)
	if err != nil {
		return nil, nil, err
	}
	p := creation.Plan(s.config, func(ctx context.Context, _ *plan.Run) (*plan.Plan, error) {
		s.client, s.unreached = s.management.Workload(ctx)
		if s.unreached != nil {
			return nil, s.unreached
		}
		_, rest, err := s.plan(ctx, plan.Options{NoVerify: options.NoVerify})
		if err == nil {
			rest.WorkloadClient = s.client
		}
		return rest, err
	})
	return found, p, until(p, options.Until)
}

func (s *session) planAzureDeletion(ctx context.Context) (*survey, *plan.Plan, error) {
	if s.management == nil {
		return nil, nil, errors.New("--delete-cluster: the kubeconfig names that cluster itself; name its management cluster with --kubeconfig or --context")
	}
	found, err := s.surveyManagement(ctx)
	if err != nil {
		return nil, nil, err
	}
	p, err := s.management.PlanDeletion(ctx, s.client, s.unreached)
	return found, p, err
}

// managementInput is what `check` reads besides the cluster, or nil.
func (s *session) managementInput() *snapshot.Management {
	if m := s.management; m != nil {
		return &snapshot.Management{Client: m.Client, Namespace: m.Namespace, Cluster: m.Name}
	}
	return nil
}
