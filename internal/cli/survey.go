package cli

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/kubeadm"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/wait"
)

// planningReads are the kinds without which no plan can be trusted.
var planningReads = []cluster.Kind{
	cluster.Namespaces, cluster.Nodes, cluster.Pods, cluster.DaemonSets, cluster.Deployments,
	cluster.StatefulSets, cluster.RuntimeClasses, cluster.ConfigMaps,
}

// survey is all that was read before deciding.
type survey struct {
	steps.Input
	platform platform.Platform
	// managementOnly is set where the snapshot is of the management cluster, and there is no platform.
	managementOnly bool
}

func (s *session) readPlatform(ctx context.Context, seen *snapshot.Snapshot) (platform.Platform, error) {
	name := cmp.Or(s.config.Platform, platform.Detect(seen))
	if s.config.Azure.Cluster != "" {
		name = "azure"
	}
	for _, pool := range s.config.Pools {
		if name != "azure" && !reflect.ValueOf(pool.Azure).IsZero() {
			return nil, fmt.Errorf("pool %s has an azure block, and the platform of the cluster at %s is %s; if that is the management cluster, name the other under azure.cluster", pool.Name, seen.Server, name)
		}
	}
	platforms := map[string]platform.Reader{"kubeadm": kubeadm.Read, "eks": s.account.Read, "azure": s.readAzure}
	return platforms[name](ctx, s.client, seen, s.config)
}

func (s *session) survey(ctx context.Context) (*survey, error) {
	if s.unreached != nil {
		return nil, s.unreached
	}
	seen, err := snapshot.Read(ctx, snapshot.Input{Client: s.client}, snapshot.ForPlans)
	if err != nil {
		return nil, err
	}
	if err := seen.Require(planningReads...); err != nil {
		return nil, err
	}
	if s.namespace != "" && seen.Namespace(s.namespace) == nil {
		return nil, fmt.Errorf("--namespace: the cluster has no namespace %q", s.namespace)
	}
	found := &survey{Input: steps.Input{Snapshot: seen, Config: s.config, Prober: s.prober(true), Verified: func(r *verify.Result) { s.verified = r }}}
	found.platform, err = s.readPlatform(ctx, seen)
	if err != nil {
		return nil, err
	}
	found.Ledger, err = plan.ReadState(ctx, s.client)
	if err != nil {
		return nil, err
	}
	found.Owners = ownership.FindOwners(seen, s.config, found.Ledger, found.platform.Pools(s.config))
	lease, err := s.client.Get(ctx, plan.LockRef)
	found.Locked = lease != nil
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	return found, nil
}

func (s *session) prober(locked bool) *verify.Prober {
	return &verify.Prober{
		Client: s.client, LinuxImage: s.config.Images.LinuxProbe, WindowsImage: s.config.Images.WindowsProbe,
		Namespace: s.namespace, Locked: locked, Diagnose: s.diagnose,
	}
}

// diagnose lists what is wrong beyond single workloads. It does its best: it adds to another failure, which it must not hide.
func (s *session) diagnose(ctx context.Context) []*check.Finding {
	if s.unreached != nil {
		return nil
	}
	seen, err := snapshot.Read(ctx, snapshot.Input{Client: s.client, Cloud: s.cloud, Management: s.managementInput()}, snapshot.ForRules)
	if err != nil {
		return nil
	}
	result := check.Run(check.NewInput(seen, check.Options{Pools: s.config.Pools, Configured: s.config.Pools, LeaveAlone: s.config.LeaveAlone}), rules)
	return slices.DeleteFunc(result.Findings, func(f *check.Finding) bool { return f.Local })
}

// during shows work outside a plan as if it were a step.
func (s *session) during(id, description string, work func(wait.Waiter) error) error {
	step := &plan.Step{ID: id, Description: description}
	s.progress.Started(step)
	err := work(s.waiter(id))
	s.progress.Ended(step, err)
	return err
}

// waiter shows its progress under a step's ID, which may be empty.
func (a *app) waiter(id string) wait.Waiter {
	return wait.Waiter{Timeout: a.timeout, Transient: cluster.IsTransient, Say: func(message string) { a.progress.Progress(id, message) }}
}
