package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// Status is the pools and the Windows nodes of a cluster.
type Status struct {
	Cluster Cluster      `json:"cluster"`
	Pools   []PoolStatus `json:"pools"`
	Nodes   []NodeStatus `json:"nodes"`
	Notes   []string     `json:"notes"`
}

// PoolStatus is one pool, of the file or of the cluster.
type PoolStatus struct {
	Name    string          `json:"name"`
	Windows windows.Release `json:"windows,omitempty"`
	InFile  bool            `json:"inFile"`
	// Hosts counts the pool's hosts in the file. Size is the number of nodes that the file requests from a cloud.
	Hosts int `json:"hosts"`
	Size  int `json:"size,omitempty"`
	Nodes int `json:"nodes"`
	Ready int `json:"ready"`
}

// NodeStatus is one Windows node. Pool is empty unless dormer added it.
type NodeStatus struct {
	Name     string          `json:"name"`
	Pool     string          `json:"pool,omitempty"`
	Ready    bool            `json:"ready"`
	Reason   string          `json:"reason,omitempty"`
	Cordoned bool            `json:"cordoned"`
	Address  string          `json:"address"`
	Windows  windows.Release `json:"windows,omitempty"`
	Build    string          `json:"build"`
	Kubelet  string          `json:"kubelet"`
	Runtime  string          `json:"runtime"`
	Pods     int             `json:"pods"`
	Capacity int64           `json:"podCapacity"`
	// Behind lists its programs that are older than they could be.
	Behind []skew.Difference `json:"behind,omitempty"`
	// Upgrading is set from the start of its upgrade to the end.
	Upgrading bool `json:"upgrading,omitempty"`
}

// NewStatus compares the cluster with the configuration, which may be empty.
func NewStatus(s *snapshot.Snapshot, c *config.Config, sizeOf func(config.Pool) int, notes []string) Status {
	status := Status{Cluster: ClusterOf(s), Pools: []PoolStatus{}, Nodes: []NodeStatus{}, Notes: orEmpty(notes)}
	for _, pool := range c.Pools {
		shown := PoolStatus{Name: pool.Name, Windows: pool.Windows, InFile: true, Hosts: len(pool.Hosts), Size: sizeOf(pool)}
		status.Pools = append(status.Pools, shown)
	}
	for _, node := range s.NodesOf(corev1.Windows) {
		shown := nodeStatus(s, node)
		shown.Behind, shown.Upgrading = skew.Behind(s, c, node), skew.IsUpgrading(node)
		status.Nodes = append(status.Nodes, shown)
		if shown.Pool == "" {
			continue
		}
		i := slices.IndexFunc(status.Pools, func(pool PoolStatus) bool { return pool.Name == shown.Pool })
		if i < 0 {
			i = len(status.Pools)
			status.Pools = append(status.Pools, PoolStatus{Name: shown.Pool, Windows: shown.Windows})
		}
		status.Pools[i].Nodes++
		if shown.Ready {
			status.Pools[i].Ready++
		}
	}
	for _, pool := range status.Pools {
		if missing := pool.Hosts - pool.Nodes; missing > 0 {
			status.Notes = append(status.Notes, fmt.Sprintf("Pool %s has %s to join. See `dormer plan`.", pool.Name, words.Count(missing, "host")))
		} else if !pool.InFile && len(c.Pools) > 0 {
			status.Notes = append(status.Notes, fmt.Sprintf("Pool %s is not in the file.", pool.Name))
		}
	}
	status.Notes = append(status.Notes, skewNotes(s, status.Nodes)...)
	return status
}

func skewNotes(s *snapshot.Snapshot, nodes []NodeStatus) (notes []string) {
	if mixed := skew.MixedControlPlane(s); mixed != "" {
		notes = append(notes, mixed+", so Windows nodes stay at the older version for now.")
	}
	behind := func(node NodeStatus) string {
		differences := lists.Map(node.Behind, skew.Difference.String)
		switch {
		case node.Upgrading:
			return "The upgrade of %s is not finished. Unless it is running now, `dormer apply` finishes it."
		case differences == nil:
			return ""
		case node.Pool == "":
			return "An upgrade is due on %s, which dormer did not add: " + words.List(differences) + "."
		}
		return "An upgrade is due on %s: " + words.List(differences) + ". See `dormer plan`."
	}
	for _, same := range lists.GroupBy(nodes, behind) {
		names := lists.Map(same, func(node NodeStatus) string { return node.Name })
		if note := behind(same[0]); note != "" {
			notes = append(notes, strings.Replace(note, "%s", words.List(names), 1))
		}
	}
	return notes
}

func nodeStatus(s *snapshot.Snapshot, node *corev1.Node) NodeStatus {
	info, reason := node.Status.NodeInfo, snapshot.NotReady(node)
	// The kernel's version has the monthly patch level, which the label lacks.
	build := cmp.Or(info.KernelVersion, node.Labels[corev1.LabelWindowsBuild])
	release, _ := windows.ReleaseOf(build)
	return NodeStatus{
		Name: node.Name, Pool: node.Labels[config.PoolLabel], Ready: reason == "", Reason: reason, Cordoned: node.Spec.Unschedulable,
		Address: snapshot.InternalIP(node), Windows: release, Build: build, Kubelet: info.KubeletVersion, Runtime: info.ContainerRuntimeVersion,
		Pods: len(s.PodsOn(node.Name)), Capacity: snapshot.PodCapacity(node),
	}
}

func year(release windows.Release) string {
	if release == 0 {
		return "unknown"
	}
	return fmt.Sprint(release)
}

// Status shows a table of pools and one of nodes.
func (p *Printer) Status(status Status) {
	p.styled(bold, "Cluster "+status.Cluster.String()+"\n")
	if len(status.Pools) > 0 {
		rows := [][]cell{cells(bold, "POOL", "WINDOWS", "READY", "IN FILE")}
		for _, pool := range status.Pools {
			rows = append(rows, cells(plain, pool.Name, year(pool.Windows),
				fmt.Sprintf("%d/%d", pool.Ready, pool.Nodes), fmt.Sprint(pool.Hosts+pool.Size)))
		}
		p.table(rows)
		p.Line("")
	}
	notes := slices.Clone(status.Notes)
	rows := [][]cell{cells(bold, "NODE", "POOL", "STATUS", "ADDRESS", "WINDOWS", "KUBELET", "RUNTIME", "PODS")}
	for _, node := range status.Nodes {
		state := cell{green, "Ready"}
		if !node.Ready {
			state = cell{red, "NotReady"}
			notes = append(notes, node.Name+" is not Ready: "+node.Reason)
		}
		if node.Cordoned {
			state.text += ",cordoned"
		}
		if len(node.Behind) > 0 {
			state.text += ",behind"
		}
		rows = append(rows, slices.Concat(cells(plain, node.Name, cmp.Or(node.Pool, "-")), []cell{state}, cells(plain, node.Address,
			fmt.Sprintf("%s (%s)", year(node.Windows), node.Build), node.Kubelet,
			strings.Replace(node.Runtime, "://", " ", 1), fmt.Sprintf("%d/%d", node.Pods, node.Capacity))))
	}
	if len(status.Nodes) > 0 {
		p.table(rows)
	} else {
		p.Line("The cluster has no Windows nodes.")
	}
	p.Notes(notes)
}
