package azure

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// rollout is what one step does to a pool's machines.
type rollout struct {
	pool       config.Pool
	deployment poolDeployment
	snapshot   *snapshot.Snapshot
	to         size
	// from and count are the pool's replicas before and after the step.
	from, count int
	// replaces is set if the step changes the version or the templates, which replaces the machines.
	replaces bool
	// The surplus Machines are drained before the step, the outdated ones are replaced during it, and the current ones remain.
	surplus, outdated, current []poolMachine
	// newNodes predicts the nodes that the step adds.
	newNodes impact.Join
	// verify runs the probes on new nodes before the first drain. It may be nil. verifyAccess lists the permissions that it needs.
	verify       func(ctx context.Context, run *plan.Run, nodes []string) error
	verifyAccess []cluster.Access
}

// newRollout plans the rollout from the pool's current state to a size.
func (c *Cluster) newRollout(in steps.Input, pool config.Pool, d poolDeployment, to size) rollout {
	s := in.Snapshot
	r := rollout{pool: pool, deployment: d, snapshot: s, to: to, from: c.deploymentOf(pool.Name).Is.Spec.Replicas}
	r.count = to.clamp(r.from)
	r.replaces = d.stored(to) != nil && d.replacesMachines()
	if !in.NoVerify {
		r.verify = in.RunProbes
		r.verifyAccess = in.Prober.Access()
	}
	isOutdated := func(m poolMachine) bool {
		if hasDrainHook(m) {
			return isDeleting(m) || m.Meta.Annotations[drainHook] != d.templateKey()
		}
		return r.replaces && !isDeleting(m)
	}
	machines := c.machinesOf(pool.Name)
	staying := slices.DeleteFunc(slices.Clone(machines), isDeleting)
	r.surplus = pickSurplus(s, staying, min(r.from, len(staying))-r.count, isOutdated)
	for _, m := range inOrderOfDeletion(s, machines) {
		switch {
		case among(r.surplus, m):
		case isOutdated(m):
			r.outdated = append(r.outdated, m)
		case !isDeleting(m):
			r.current = append(r.current, m)
		}
	}
	r.newNodes = c.predictNodes(r, r.count-len(nodesOn(s, r.current)))
	return r
}

// nextRollout returns the rollout that follows r. It only adds machines.
func (c *Cluster) nextRollout(r rollout, to size) rollout {
	next := rollout{pool: r.pool, deployment: r.deployment, snapshot: r.snapshot, to: to, from: r.count, count: to.clamp(r.count)}
	next.newNodes = c.predictNodes(r, len(r.newNodes)+max(next.count-r.count, 0))[len(r.newNodes):]
	return next
}

func (r rollout) shrinks() bool { return r.count < r.from }

// predictNodes predicts new nodes of the pool. They are like its current nodes, except where the configuration or the worker class
// differs.
func (c *Cluster) predictNodes(r rollout, count int) impact.Join {
	like := c.nodesOf(r.snapshot, r.pool.Name)
	nodes := impact.NewNodes(r.pool, "new-"+r.pool.Name, count, like)
	vmSize, labels := r.deployment.nodeProperties()
	for _, node := range nodes {
		maps.Copy(node.Labels, labels)
		if was := node.Labels[corev1.LabelInstanceTypeStable]; was == "" || r.resizes(was) {
			node.Labels[corev1.LabelInstanceTypeStable], node.Labels[corev1.LabelInstanceType] = vmSize, vmSize
			if was != "" {
				node.Status.Allocatable = allocatableOf(r.snapshot, vmSize)
			}
		}
		if standalone, isStandalone := r.deployment.(standaloneDeployment); isStandalone {
			standalone.predictAllocatable(node.Status.Allocatable)
		}
	}
	return nodes.WithDaemonSetsOf(r.snapshot, like)
}

// resizes reports whether the rollout replaces VMs of the given size with another size. While a pool keeps its worker class, its nodes
// show the size more reliably than the class's template does, because the class's patches may set the size.
func (r rollout) resizes(was string) bool {
	vmSize, _ := r.deployment.nodeProperties()
	return was != "" && !strings.EqualFold(was, vmSize) && (r.replaces || len(r.outdated) > 0)
}

// allocatableOf returns the allocatable resources of a Windows node with the VM size, or nil if the cluster has no such node.
func allocatableOf(s *snapshot.Snapshot, vmSize string) corev1.ResourceList {
	for _, node := range s.NodesOf(corev1.Windows) {
		if strings.EqualFold(node.Labels[corev1.LabelInstanceTypeStable], vmSize) {
			return node.Status.Allocatable.DeepCopy()
		}
	}
	return nil
}

func (r rollout) noteUnknownSize(p *plan.Plan) {
	vmSize, _ := r.deployment.nodeProperties()
	resized := func(node *corev1.Node) bool { return r.resizes(node.Labels[corev1.LabelInstanceTypeStable]) }
	if slices.ContainsFunc(nodesOn(r.snapshot, r.outdated), resized) && allocatableOf(r.snapshot, vmSize) == nil {
		p.Notef("No Windows node has the VM size %s yet, so dormer cannot tell whether the pods of pool %s fit on it. "+
			"If an evicted pod cannot be scheduled, the run stops and the old machine is not deleted.", vmSize, r.pool.Name)
	}
}

// operations lists the changes to nodes in the order of Cluster API, which runs at most surge machines more than the pool's replicas.
func (r rollout) operations(surge int) (operations []impact.Operation) {
	if surplus := nodesOn(r.snapshot, r.surplus); len(surplus) > 0 {
		operations = append(operations, impact.RemoveNodes(surplus))
	}
	old := lists.Where(r.outdated, func(m poolMachine) bool { return nodeOn(r.snapshot, m) != nil })
	waiting := r.newNodes
	// No drain starts before the new nodes that have registered are Ready.
	starting := nodesOn(r.snapshot, lists.Where(r.current, func(m poolMachine) bool { return isDown(r.snapshot, m) }))
	if len(old) > 0 && len(starting) > 0 {
		operations = append(operations, impact.Join(starting))
	}
	for i, m := range old {
		// A Machine that is being deleted gets its replacement only after it is gone.
		if room := min(len(waiting)-len(old[i:])+surge, len(waiting)); room > 0 && !isDeleting(m) {
			operations = append(operations, waiting[:room])
			waiting = waiting[room:]
		}
		node := nodeOn(r.snapshot, m)
		operations = append(operations, impact.Cordon{node.Name}, impact.Drain{node.Name}, impact.RemoveNodes{node})
	}
	if len(waiting) > 0 {
		operations = append(operations, waiting)
	}
	return operations
}

// effect says whether the step adds, changes or deletes. The impact package predicts restarts and outages.
func (r rollout) effect(createsTemplates bool) plan.Effect {
	switch {
	case r.shrinks():
		return plan.Deletes
	case len(r.newNodes) > len(r.outdated), createsTemplates && len(r.outdated) == 0:
		return plan.Adds
	}
	return plan.Changes
}

// surge is 1 for any strategy that adds a machine before it deletes one. A larger surge is no worse for the pods.
func (d liveDeployment) surge() int {
	for _, s := range []strategy{d.Spec.Strategy, d.Spec.Rollout.Strategy} {
		maxSurge := s.RollingUpdate.MaxSurge
		if s.Type == "OnDelete" || maxSurge != nil && strings.TrimSuffix(maxSurge.String(), "%") == "0" {
			return 0
		}
	}
	return 1
}
