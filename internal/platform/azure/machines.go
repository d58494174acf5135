package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

const (
	// drainHook keeps Cluster API from draining, and so from deleting, a Machine that has a node. It does not delay the deletion of a whole
	// Cluster. Its value is the templateKey from which the Machine was created.
	drainHook = "pre-drain.delete.hook.machine.cluster.x-k8s.io/dormer"
	// deleteAnnotation makes Cluster API delete a Machine first when its pool is scaled down. The value says who set it.
	deleteAnnotation = "cluster.x-k8s.io/delete-machine"
)

type poolMachine = snapshot.Typed[liveMachine]

func isDeleting(m poolMachine) bool { return m.Meta.DeletionTimestamp != nil }

func hasDrainHook(m poolMachine) bool { return metav1.HasAnnotation(m.Meta, drainHook) }

func hasDeleteAnnotation(m poolMachine) bool { return metav1.HasAnnotation(m.Meta, deleteAnnotation) }

// hasOwnAnnotation reports whether the Machine has an annotation that dormer set.
func hasOwnAnnotation(m poolMachine) bool {
	return hasDrainHook(m) || m.Meta.Annotations[deleteAnnotation] == cluster.Manager
}

func among(machines []poolMachine, m poolMachine) bool {
	return findByName(machines, m.Ref.Name).Object != nil
}

// templateKey joins the fields that Cluster API compares to decide whether a Machine is out of date.
func (s machineSpec) templateKey() string {
	return strings.Join([]string{s.Version, s.InfrastructureRef.Name, s.Bootstrap.ConfigRef.Name}, ",")
}

// deploymentName returns the name of a pool's MachineDeployment, even if that is deleted and only its Machines remain.
func (c *Cluster) deploymentName(pool string) string {
	if live := c.deploymentOf(pool); live.Object != nil {
		return live.Ref.Name
	}
	return c.Name + "-" + pool
}

// machinesOf lists a pool's Machines. Without a MachineDeployment, only dormer's drain hook shows that a Machine belongs to the pool.
func (c *Cluster) machinesOf(pool string) []poolMachine {
	name := c.deploymentName(pool)
	exists := c.deploymentOf(pool).Object != nil
	return lists.Where(c.allMachines, func(m poolMachine) bool {
		return m.Meta.Labels[deploymentNameLabel] == name && (exists || hasDrainHook(m))
	})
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

// matchingFirst is a comparison that sorts the Machines that match before the others.
func matchingFirst(match func(poolMachine) bool, a, b poolMachine) int {
	switch first := match(a); {
	case first == match(b):
		return 0
	case first:
		return -1
	}
	return 1
}

// inOrderOfDeletion sorts Machines in the order in which Cluster API deletes them by default.
func inOrderOfDeletion(s *snapshot.Snapshot, machines []poolMachine) []poolMachine {
	down := func(m poolMachine) bool { return isDown(s, m) }
	return slices.SortedFunc(slices.Values(machines), func(a, b poolMachine) int {
		return cmp.Or(matchingFirst(isDeleting, a, b), matchingFirst(hasDeleteAnnotation, a, b),
			matchingFirst(down, a, b), cmp.Compare(a.Ref.Name, b.Ref.Name))
	})
}

// pickSurplus picks the Machines to delete when a pool is scaled down. Cluster API always deletes outdated Machines first, and then those
// with deleteAnnotation, by name. After those, dormer picks Machines that accept no pods, and then the newest.
// So a run that follows an interrupted one picks the Machines that were already cordoned or annotated.
func pickSurplus(s *snapshot.Snapshot, machines []poolMachine, count int, isOutdated func(poolMachine) bool) []poolMachine {
	idle := func(m poolMachine) bool { return isDown(s, m) || nodeOn(s, m).Spec.Unschedulable }
	sorted := slices.SortedFunc(slices.Values(machines), func(a, b poolMachine) int {
		forced := cmp.Or(matchingFirst(isOutdated, a, b), matchingFirst(hasDeleteAnnotation, a, b))
		byName := cmp.Compare(a.Ref.Name, b.Ref.Name)
		if forced != 0 || hasDeleteAnnotation(a) {
			return cmp.Or(forced, byName)
		}
		return cmp.Or(matchingFirst(idle, a, b), b.Meta.CreationTimestamp.Compare(a.Meta.CreationTimestamp.Time), byName)
	})
	return sorted[:max(count, 0)]
}

func (c *Cluster) machineAccess() []cluster.Access {
	return c.machines.Named(c.Namespace, "").Access("get", "patch")
}

func annotationPath(key string) []string { return []string{"metadata", "annotations", key} }

// annotate sets an annotation, unless the Machine already has it.
func (c *Cluster) annotate(ctx context.Context, m poolMachine, key, value string) error {
	return c.Client.Rewrite(ctx, m.Ref, annotationPath(key), func(live *cluster.Object) (json.RawMessage, error) {
		if metav1.HasAnnotation(live.Meta, key) {
			return nil, nil
		}
		return cluster.JSON(value), nil
	})
}

func (c *Cluster) removeDrainHook(ctx context.Context, m poolMachine) error {
	return c.Client.Unset(ctx, m.Ref, annotationPath(drainHook), func(*cluster.Object) bool { return true })
}

// removeAnnotations removes dormer's annotations from a pool's Machines.
func (c *Cluster) removeAnnotations(ctx context.Context, pool string) error {
	machines, err := c.listMachines(ctx, c.deploymentName(pool))
	if err != nil {
		return err
	}
	setByDormer := func(live *cluster.Object) bool { return live.Meta.Annotations[deleteAnnotation] == cluster.Manager }
	for _, m := range lists.Where(machines, hasOwnAnnotation) {
		if err := c.removeDrainHook(ctx, m); err != nil {
			return err
		}
		if err := c.Client.Unset(ctx, m.Ref, annotationPath(deleteAnnotation), setByDormer); err != nil {
			return err
		}
	}
	return nil
}

// noteDrainHooks names the Machines that still have the drain hook of an earlier run.
func (c *Cluster) noteDrainHooks(p *plan.Plan, pool string) {
	names := lists.Map(lists.Where(c.machinesOf(pool), hasDrainHook), func(m poolMachine) string { return m.Ref.Name })
	if len(names) > 0 {
		p.Notef("An earlier run did not finish replacing the machines of pool %s. Cluster API cannot delete %s "+
			"until you run `dormer apply` with that pool in the file, or `dormer remove --pool %[1]s`.", pool, words.List(names))
	}
}
