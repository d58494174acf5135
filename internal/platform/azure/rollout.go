package azure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// rollout is what one step does to a pool's machines.
type rollout struct {
	pool  config.Pool
	group group
	seen  *snapshot.Snapshot
	to    size
	// from and count are the machines that the pool asks for before the step and after it.
	from, count int
	// replaces is set if the step writes another recipe.
	replaces bool
	// surplus is drained before the step, outdated is replaced during it, and current stays.
	surplus, outdated, current []poolMachine
	// joining holds the nodes that the step adds.
	joining impact.Join
	// verify runs the probes on nodes before the first drain, which needs verifyAccess. It may be nil.
	verify       func(ctx context.Context, run *plan.Run, nodes []string) error
	verifyAccess []cluster.Access
}

// newRollout starts from the pool as it is.
func (k *Cluster) newRollout(b steps.Input, pool config.Pool, g group, to size) rollout {
	s := b.Snapshot
	r := rollout{pool: pool, group: g, seen: s, to: to, from: groupOf(k.groups, k.Name, pool.Name).Is.Spec.Replicas}
	r.count, r.replaces = to.nearest(r.from), g.stored(to) != nil && g.replacesMachines()
	if !b.NoVerify {
		r.verify, r.verifyAccess = b.RunProbes, b.Prober.Access()
	}
	isOutdated := func(m poolMachine) bool {
		if isHeld(m) {
			return isDeleting(m) || m.Meta.Annotations[drainHook] != g.recipe()
		}
		return r.replaces && !isDeleting(m)
	}
	members := k.membersOf(pool.Name)
	staying := slices.DeleteFunc(slices.Clone(members), isDeleting)
	r.surplus = pickSurplus(s, staying, min(r.from, len(staying))-r.count, isOutdated)
	for _, m := range inOrderOfDeletion(s, members) {
		switch {
		case among(r.surplus, m):
		case isOutdated(m):
			r.outdated = append(r.outdated, m)
		case !isDeleting(m):
			r.current = append(r.current, m)
		}
	}
	r.joining = k.successors(r, r.count-len(nodesOn(s, r.current)))
	return r
}

// then is the rollout that follows r. It only adds machines.
func (k *Cluster) then(r rollout, to size) rollout {
	next := rollout{pool: r.pool, group: r.group, seen: r.seen, to: to, from: r.count, count: to.nearest(r.count)}
	next.joining = k.successors(r, len(r.joining)+max(next.count-r.count, 0))[len(r.joining):]
	return next
}

func (r rollout) shrinks() bool { return r.count < r.from }

// successors foresees nodes of the pool. They are like its present ones, as far as the file and the worker class allow.
func (k *Cluster) successors(r rollout, count int) impact.Join {
	like := k.nodesOf(r.seen, r.pool.Name)
	nodes := impact.NewNodes(r.pool, "new-"+r.pool.Name, count, like)
	vmSize, labels := r.group.nodeShape()
	for _, node := range nodes {
		for _, pair := range labels {
			key, value, _ := strings.Cut(pair, "=")
			node.Labels[key] = value
		}
		if was := node.Labels[corev1.LabelInstanceTypeStable]; was == "" || r.resizes(was) {
			node.Labels[corev1.LabelInstanceTypeStable], node.Labels[corev1.LabelInstanceType] = vmSize, vmSize
			if was != "" {
				node.Status.Allocatable = allocatableOf(r.seen, vmSize)
			}
		}
		if own, isOwn := r.group.(ownGroup); isOwn {
			own.foreseeRoom(node.Status.Allocatable)
		}
	}
	return nodes.WithDaemonSetsOf(r.seen, like)
}

// resizes reports whether VMs of that size give way to another. Until its class changes, a topology's nodes
// are the better evidence, since the class's patches may set the size.
func (r rollout) resizes(was string) bool {
	vmSize, _ := r.group.nodeShape()
	return was != "" && !strings.EqualFold(was, vmSize) && (r.replaces || len(r.outdated) > 0)
}

// allocatableOf is nil unless the cluster has a node of that VM size. Only Azure knows the others.
func allocatableOf(s *snapshot.Snapshot, vmSize string) corev1.ResourceList {
	for i := range s.Nodes {
		if node := &s.Nodes[i]; snapshot.OS(node) == corev1.Windows && strings.EqualFold(node.Labels[corev1.LabelInstanceTypeStable], vmSize) {
			return node.Status.Allocatable.DeepCopy()
		}
	}
	return nil
}

func (r rollout) noteUnknownSize(p *plan.Plan) {
	vmSize, _ := r.group.nodeShape()
	resized := func(node *corev1.Node) bool { return r.resizes(node.Labels[corev1.LabelInstanceTypeStable]) }
	if slices.ContainsFunc(nodesOn(r.seen, r.outdated), resized) && allocatableOf(r.seen, vmSize) == nil {
		p.Note(fmt.Sprintf("No Windows node has the VM size %s yet, so dormer cannot tell whether the pods of pool %s fit on it. "+
			"If an evicted pod finds no node, the run stops and its old machine stays.", vmSize, r.pool.Name))
	}
}

// does follows Cluster API, which has at most surge machines more than the pool asks for.
func (r rollout) does(surge int) (operations []impact.Operation) {
	if surplus := nodesOn(r.seen, r.surplus); len(surplus) > 0 {
		operations = append(operations, impact.RemoveNodes(surplus))
	}
	old, waiting := where(r.outdated, func(m poolMachine) bool { return nodeOn(r.seen, m) != nil }), r.joining
	// No drain starts before the new nodes that have registered are Ready.
	starting := nodesOn(r.seen, where(r.current, func(m poolMachine) bool { return isDown(r.seen, m) }))
	if len(old) > 0 && len(starting) > 0 {
		operations = append(operations, impact.Join(starting))
	}
	for i, m := range old {
		// A machine that is being deleted gets its successor only once it has gone.
		if room := min(len(waiting)-len(old[i:])+surge, len(waiting)); room > 0 && !isDeleting(m) {
			operations, waiting = append(operations, waiting[:room]), waiting[room:]
		}
		node := nodeOn(r.seen, m)
		operations = append(operations, impact.Cordon{node.Name}, impact.Drain{node.Name}, impact.RemoveNodes{node})
	}
	if len(waiting) > 0 {
		operations = append(operations, waiting)
	}
	return operations
}

// effect leaves restarts and outages to the forecast.
func (r rollout) effect(createsTemplates bool) plan.Effect {
	switch {
	case r.shrinks():
		return plan.Deletes
	case len(r.joining) > len(r.outdated), createsTemplates && len(r.outdated) == 0:
		return plan.Adds
	}
	return plan.Changes
}

// surge is 1 for any strategy that adds a machine before it deletes one. More at once is no worse for the pods.
func (d liveDeployment) surge() int {
	for _, s := range []strategy{d.Spec.Strategy, d.Spec.Rollout.Strategy} {
		if most := s.RollingUpdate.MaxSurge; s.Type == "OnDelete" || most != nil && strings.TrimSuffix(most.String(), "%") == "0" {
			return 0
		}
	}
	return 1
}
