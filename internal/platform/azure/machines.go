package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

const (
	// drainHook keeps Cluster API from draining, and so from deleting, a Machine that has a node. It does not hold up
	// the deletion of a whole Cluster. Its value is the recipe from which the Machine was made.
	drainHook = "pre-drain.delete.hook.machine.cluster.x-k8s.io/dormer"
	// deleteMark makes a Machine the first to go when its pool shrinks. The value says who set it.
	deleteMark = "cluster.x-k8s.io/delete-machine"
)

type poolMachine = snapshot.Typed[liveMachine]

func isDeleting(m poolMachine) bool { return m.Meta.DeletionTimestamp != nil }

func isHeld(m poolMachine) bool {
	_, held := m.Meta.Annotations[drainHook]
	return held
}

func isMarked(m poolMachine) bool {
	_, marked := m.Meta.Annotations[deleteMark]
	return marked
}

// hasOwnAnnotation reports whether a run has left anything on the Machine.
func hasOwnAnnotation(m poolMachine) bool {
	return isHeld(m) || m.Meta.Annotations[deleteMark] == cluster.Manager
}

func where(machines []poolMachine, match func(poolMachine) bool) []poolMachine {
	return slices.DeleteFunc(slices.Clone(machines), func(m poolMachine) bool { return !match(m) })
}

func among(machines []poolMachine, m poolMachine) bool {
	return named(machines, m.Ref.Name).Object != nil
}

// recipe is what Cluster API compares to tell whether a Machine is out of date.
func (s machineSpec) recipe() string {
	return strings.Join([]string{s.Version, s.InfrastructureRef.Name, s.Bootstrap.ConfigRef.Name}, ",")
}

// groupName names a pool's MachineDeployment, which its Machines can outlast.
func (k *Cluster) groupName(pool string) string {
	if live := groupOf(k.groups, k.Name, pool); live.Object != nil {
		return live.Ref.Name
	}
	return k.Name + "-" + pool
}

// membersOf lists a pool's Machines. Without a MachineDeployment, only dormer's hook shows that one is the pool's.
func (k *Cluster) membersOf(pool string) []poolMachine {
	name, exists := k.groupName(pool), groupOf(k.groups, k.Name, pool).Object != nil
	return where(k.members, func(m poolMachine) bool { return m.Meta.Labels[deploymentNameLabel] == name && (exists || isHeld(m)) })
}

func nodeOn(s *snapshot.Snapshot, m poolMachine) *corev1.Node {
	return s.Node(m.Is.Status.NodeRef.Name)
}

func nodesOn(s *snapshot.Snapshot, machines []poolMachine) (nodes []*corev1.Node) {
	for _, m := range machines {
		if node := nodeOn(s, m); node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func isDown(s *snapshot.Snapshot, m poolMachine) bool {
	node := nodeOn(s, m)
	return node == nil || snapshot.NotReady(node) != ""
}

// preferring puts the Machines that match before the others.
func preferring(match func(poolMachine) bool, a, b poolMachine) int {
	switch first := match(a); {
	case first == match(b):
		return 0
	case first:
		return -1
	}
	return 1
}

// inOrderOfDeletion is the order that Cluster API follows by default.
func inOrderOfDeletion(s *snapshot.Snapshot, machines []poolMachine) []poolMachine {
	down := func(m poolMachine) bool { return isDown(s, m) }
	return slices.SortedFunc(slices.Values(machines), func(a, b poolMachine) int {
		return cmp.Or(preferring(isDeleting, a, b), preferring(isMarked, a, b), preferring(down, a, b), cmp.Compare(a.Ref.Name, b.Ref.Name))
	})
}

// pickSurplus picks the Machines to lose. Cluster API would insist on those that are out of date, and then on the marked ones by name.
// After those come the ones that take no pods, and then the newest. A run that has cordoned or marked its choice makes it again.
func pickSurplus(s *snapshot.Snapshot, machines []poolMachine, count int, isOutdated func(poolMachine) bool) []poolMachine {
	idle := func(m poolMachine) bool { return isDown(s, m) || nodeOn(s, m).Spec.Unschedulable }
	sorted := slices.SortedFunc(slices.Values(machines), func(a, b poolMachine) int {
		forced, byName := cmp.Or(preferring(isOutdated, a, b), preferring(isMarked, a, b)), cmp.Compare(a.Ref.Name, b.Ref.Name)
		if forced != 0 || isMarked(a) {
			return cmp.Or(forced, byName)
		}
		return cmp.Or(preferring(idle, a, b), b.Meta.CreationTimestamp.Compare(a.Meta.CreationTimestamp.Time), byName)
	})
	return sorted[:max(count, 0)]
}

func (k *Cluster) machineAccess() []cluster.Access {
	return k.machines.Named(k.Namespace, "").Access("get", "patch")
}

func annotationPath(key string) []string { return []string{"metadata", "annotations", key} }

// annotate keeps a value that is there.
func (k *Cluster) annotate(ctx context.Context, m poolMachine, key, value string) error {
	return k.Client.Rewrite(ctx, m.Ref, annotationPath(key), func(live *cluster.Object) (json.RawMessage, error) {
		if _, set := live.Meta.Annotations[key]; set {
			return nil, nil
		}
		return cluster.JSON(value), nil
	})
}

func (k *Cluster) release(ctx context.Context, m poolMachine) error {
	return k.Client.Unset(ctx, m.Ref, annotationPath(drainHook), func(*cluster.Object) bool { return true })
}

// releaseAll takes dormer's annotations off a pool's Machines.
func (k *Cluster) releaseAll(ctx context.Context, pool string) error {
	members, err := k.machinesOf(ctx, k.groupName(pool))
	if err != nil {
		return err
	}
	isOwnMark := func(live *cluster.Object) bool { return live.Meta.Annotations[deleteMark] == cluster.Manager }
	for _, m := range where(members, hasOwnAnnotation) {
		if err := k.release(ctx, m); err != nil {
			return err
		}
		if err := k.Client.Unset(ctx, m.Ref, annotationPath(deleteMark), isOwnMark); err != nil {
			return err
		}
	}
	return nil
}

// noteHeld names the Machines that still have the hook of an earlier run.
func (k *Cluster) noteHeld(p *plan.Plan, pool string) {
	var names []string
	for _, m := range where(k.membersOf(pool), isHeld) {
		names = append(names, m.Ref.Name)
	}
	if len(names) > 0 {
		p.Note(fmt.Sprintf("An earlier run did not finish replacing the machines of pool %s. Cluster API cannot delete %s "+
			"until `dormer apply` with that pool in the file, or `dormer remove --pool %[1]s`, has run.", pool, words.List(names)))
	}
}
