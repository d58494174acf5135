package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// HostOptions say which Windows machines to ask for a host report, and how.
type HostOptions struct {
	// OverSSH asks the configuration's hosts, and InPods asks every Windows node that SSH has not reached.
	OverSSH, InPods bool
	// Yes skips the question before pods are created.
	Yes bool
	// Node, if set, is the only node to ask.
	Node string
}

// hostReader reads what only the Windows machines show. Each machine gets a report, even if that only says why it was not read.
type hostReader struct {
	*session
	HostOptions
}

func (r hostReader) read(ctx context.Context, seen *snapshot.Snapshot) ([]snapshot.Host, error) {
	if r.InPods && r.identityUnknown != nil {
		return nil, fmt.Errorf("--host-pod runs pods as SYSTEM, so it needs to know the cluster: %w", r.identityUnknown)
	}
	nodes := seen.NodesOf(corev1.Windows)
	var reports []snapshot.Host
	if r.OverSSH {
		reports = r.readOverSSH(ctx, nodes)
	}
	for _, node := range nodes {
		if !slices.ContainsFunc(reports, func(h snapshot.Host) bool { return h.Name == node.Name }) && r.wants(node.Name) {
			reports = append(reports,
				snapshot.UnseenHost(node.Name, errors.New("no host of the configuration is this node, so SSH cannot reach it")))
		}
	}
	if r.Node != "" && len(reports) == 0 {
		return nil, fmt.Errorf("--node: %q is neither a Windows node nor a host of the configuration; `dormer status` lists them", r.Node)
	}
	if r.InPods && ctx.Err() == nil {
		return reports, r.readInPods(ctx, seen, reports)
	}
	return reports, context.Cause(ctx)
}

func (r hostReader) wants(name string) bool { return r.Node == "" || r.Node == name }

// nodeNameOf is empty if the host has not joined and the configuration gives it no nodeName.
func nodeNameOf(listed config.Host, nodes []*corev1.Node) string {
	address, _ := listed.Endpoint()
	for _, node := range nodes {
		if node.Labels[config.HostLabel] == listed.ID() {
			return node.Name
		}
	}
	for _, node := range nodes {
		if ip := snapshot.InternalIP(node); ip != "" && (ip == listed.NodeIP || ip == address) {
			return node.Name
		}
	}
	return listed.NodeName
}

func (r hostReader) readOverSSH(ctx context.Context, nodes []*corev1.Node) []snapshot.Host {
	var hosts []config.Host
	for _, pool := range r.config.Pools {
		hosts = append(hosts, pool.Hosts...)
	}
	hosts = slices.DeleteFunc(hosts, func(listed config.Host) bool {
		name := nodeNameOf(listed, nodes)
		return name != "" && !r.wants(name)
	})
	r.Progress.Progress("", "Asking "+words.Count(len(hosts), "host")+" over SSH")
	reports := make([]snapshot.Host, len(hosts))
	inParallel(len(hosts), func(i int) {
		name := nodeNameOf(hosts[i], nodes)
		report, err := host.Diagnose(ctx, hosts[i])
		report.Name = cmp.Or(name, report.Name, hosts[i].ID())
		if err != nil {
			report = snapshot.UnseenHost(report.Name, err)
		}
		reports[i] = report
	})
	named := map[string]int{}
	for _, report := range reports {
		named[report.Name]++
	}
	for i := range reports {
		// Cloned machines can have the same computer name until they join.
		if named[reports[i].Name] > 1 && nodeNameOf(hosts[i], nodes) == "" {
			reports[i].Name = hosts[i].ID()
		}
	}
	return slices.DeleteFunc(reports, func(h snapshot.Host) bool { return !r.wants(h.Name) })
}

// readInPods fills in the reports of the nodes that were not seen.
func (r hostReader) readInPods(ctx context.Context, seen *snapshot.Snapshot, reports []snapshot.Host) error {
	var pending []*snapshot.Host
	var names []string
	for i := range reports {
		report := &reports[i]
		node := seen.Node(report.Name)
		if report.NotSeen == "" || node == nil {
			continue
		}
		if hasStoppedReporting(node) {
			*report = snapshot.UnseenHost(node.Name, errors.New("its kubelet has stopped reporting, so no pod would start there"))
		} else {
			pending = append(pending, report)
			names = append(names, node.Name)
		}
	}
	if len(pending) == 0 {
		return nil
	}
	r.ErrOut.Line(fmt.Sprintf("This creates a privileged namespace and runs a HostProcess pod, as SYSTEM, on %s. The pods run the script of\n"+
		"`dormer export diagnose-script`, which only reads, from the image %s. dormer deletes the namespace afterwards.",
		words.List(names), r.config.Images.HostProcess))
	if !r.Yes {
		if err := r.askToContinue(ctx); err != nil {
			return err
		}
	}
	pod := hostprocess.OneOffPod{
		Client: r.client(), Image: r.config.Images.HostProcess, Script: host.DiagnoseScript, Arguments: []string{host.ReportFlag},
	}
	return pod.Run(ctx, r.waiter(""), func(runOn func(string) (string, error)) {
		inParallel(len(pending), func(i int) {
			output, err := runOn(names[i])
			if err == nil {
				*pending[i], err = host.ReadReport(output)
			}
			pending[i].Name = names[i]
			if err != nil {
				*pending[i] = snapshot.UnseenHost(names[i], err)
			}
		})
	})
}

func hasStoppedReporting(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	})
}

// inParallel does all the work even after an interrupt, so that every machine gets a report.
func inParallel(count int, work func(i int)) {
	workqueue.ParallelizeUntil(context.Background(), DefaultParallel, count, work)
}

func unseenHosts(seen *snapshot.Snapshot) []string {
	var names []string
	for _, report := range seen.Hosts {
		if report.NotSeen != "" {
			names = append(names, report.Name)
		}
	}
	return names
}
