// Package steps builds the steps that every platform needs: creating and deleting dormer's objects, patching other people's objects, and
// verifying nodes.
package steps

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/verify"
)

// RestartFlag asks for the restarts on Windows nodes that would otherwise wait.
const RestartFlag = "--restart-services"

// Input is everything that a planner decides from.
type Input struct {
	Snapshot *snapshot.Snapshot
	Config   *config.Config
	Ledger   plan.State
	Owners   ownership.Owners
	// LeaseExists is set if dormer's Lease exists, held or left behind.
	LeaseExists bool
	// RestartServices is set by RestartFlag. Without it, a restart that the file's changes do not require gets only a note.
	RestartServices bool

	// Prober is for actions, not for planners.
	Prober   *verify.Prober
	NoVerify bool
	// Verified receives the result of each verification.
	Verified func(*verify.Result)
}

// NodesOf lists the nodes of a pool.
func (in Input) NodesOf(pool string) []*corev1.Node {
	return ownership.NodesOf(in.Snapshot, pool)
}

// TargetNodes lists the pools' existing nodes, and their future nodes as they will register.
func (in Input) TargetNodes() []*corev1.Node {
	var nodes []*corev1.Node
	for _, pool := range in.Config.Pools {
		nodes = append(nodes, placement.FutureNode(pool, ""))
		for _, host := range pool.Hosts {
			if host.NodeName != "" {
				nodes = append(nodes, placement.FutureNode(pool, host.NodeName))
			}
		}
		for _, node := range in.NodesOf(pool.Name) {
			nodes = append(nodes, placement.WithoutTransientTaints(node))
		}
	}
	return nodes
}

// NotReadyLinuxNodes names the Linux nodes that are not Ready.
func NotReadyLinuxNodes(s *snapshot.Snapshot) []string {
	return snapshot.Names(lists.Where(s.NodesOf(corev1.Linux), snapshot.IsNotReady))
}

// CanProbe reports whether Linux probes are wanted and have a node to run on.
func (in Input) CanProbe() bool {
	return !in.NoVerify && len(NotReadyLinuxNodes(in.Snapshot)) < len(in.Snapshot.NodesOf(corev1.Linux))
}

// OwnNodes lists the nodes that joined through dormer, except those of other files.
func (in Input) OwnNodes() []*corev1.Node {
	return slices.DeleteFunc(ownership.PoolNodes(in.Snapshot), func(node *corev1.Node) bool {
		return in.Owners.BelongsToAnother(node.Labels[config.PoolLabel])
	})
}
