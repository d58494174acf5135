// Package verify checks scheduling, DNS and traffic with real pods.
// Clients run once and report through their pod status, so no probe depends on exec or on the API server's proxy.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// linuxSample is the maximum number of nodes that the Linux probes use.
const linuxSample = 10

// Prober runs probes in one cluster.
type Prober struct {
	Client *cluster.Client
	// LinuxImage and WindowsImage are the agnhost images.
	LinuxImage, WindowsImage string
	// WithoutLinux starts no pods on Linux, for clusters that cannot pull the Linux image. The checks that need such a pod are not tried.
	WithoutLinux bool
	// LoadBalancer is nil unless a load balancer is to be tried too.
	LoadBalancer *LoadBalancerOptions
	// Namespace is an existing namespace for the probes. If it is empty, each run creates one.
	Namespace string
	// Domain is the cluster's DNS domain. Empty means that it is read from CoreDNS.
	Domain string
	// HoldsLock is set if the caller holds dormer's lock. Any other probes that were created under the lock are then leftovers.
	HoldsLock bool
	// Diagnose lists what is known to be wrong. It is called after a failure.
	Diagnose func(context.Context) []*check.Finding
}

// Access lists the permissions that the methods Windows and Linux need.
// Two more are optional, and each enables one check: creating a Secret, and listing the EndpointSlices in the namespace default.
func (p *Prober) Access() []cluster.Access {
	access := slices.Concat(
		cluster.Nodes.Named("", "").Access("list"),
		cluster.Pods.Named(p.Namespace, "").Access("create", "list", "delete"),
		cluster.Services.Named(p.Namespace, "").Access("create", "list", "delete"),
		cluster.EndpointSlices.Named(p.Namespace, "").Access("list"),
		cluster.Events.Named(p.Namespace, "").Access("list"),
		[]cluster.Access{{Verb: "get", Object: cluster.Pods.Named(p.Namespace, ""), Subresource: "log"}})
	if p.Namespace == "" {
		access = append(access, cluster.Namespaces.Named("", "").Access("create", "list", "delete")...)
	}
	return access
}

// nodes lists the nodes of one OS. Linux nodes with the fewest taints come first.
func (p *Prober) nodes(ctx context.Context, os corev1.OSName) ([]*corev1.Node, error) {
	list, err := p.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: corev1.LabelOSStable + "=" + string(os)})
	if err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	nodes := lists.Map(list.Items, func(node corev1.Node) *corev1.Node { return &node })
	if os == corev1.Linux {
		slices.SortStableFunc(nodes, func(a, b *corev1.Node) int { return cmp.Compare(len(a.Spec.Taints), len(b.Spec.Taints)) })
	}
	return nodes, nil
}

// usableLinuxNodes leaves out nodes that would refuse any pod just now.
func (p *Prober) usableLinuxNodes(ctx context.Context) ([]*corev1.Node, error) {
	nodes, err := p.nodes(ctx, corev1.Linux)
	nodes = slices.DeleteFunc(nodes, func(node *corev1.Node) bool {
		transient := len(node.Spec.Taints) - len(placement.WithoutTransientTaints(node).Spec.Taints)
		return snapshot.IsNotReady(node) || transient > 1 || transient == 1 && !node.Spec.Unschedulable
	})
	if err == nil && len(nodes) == 0 {
		err = errors.New("no Linux node is Ready, so there is nothing to probe from; try again when `kubectl get nodes` shows one as Ready")
	}
	return nodes, err
}

// Linux probes pod traffic, Services and DNS in a ring of Linux nodes.
func (p *Prober) Linux(ctx context.Context, waiter wait.Waiter) (*Result, error) {
	nodes, err := p.usableLinuxNodes(ctx)
	if err != nil {
		return nil, err
	}
	nodes = nodes[:min(len(nodes), linuxSample)]
	result := &Result{}
	if p.WithoutLinux {
		linuxAttempts(result, nodes[0], absentServer(nodes[0]), "")
		return p.conclude(ctx, result), nil
	}
	return p.runChecks(ctx, waiter, result, func(s *session) error {
		servers, err := s.startServers(ctx, nodes)
		if err != nil {
			return err
		}
		var attempts []attempt
		suffix := s.suffix(ctx)
		for i, node := range nodes {
			attempts = append(attempts, linuxAttempts(result, node, servers[(i+1)%len(servers)], suffix)...)
		}
		return s.try(ctx, attempts, nil)
	})
}

func linuxAttempts(result *Result, from *corev1.Node, to *server, suffix string) []attempt {
	result.add(from.Name, LinuxChecks)
	return slices.Concat(
		attemptsAt(result.Cell(from.Name, LinuxToLinuxPod), from, to, connect, to.podIP()),
		attemptsAt(result.Cell(from.Name, LinuxToLinuxService), from, to, connect, to.serviceIP),
		attemptsAt(result.Cell(from.Name, LinuxDNS), from, to, resolve, to.pod.Name+suffix))
}

// Windows runs all checks on the named Windows nodes, or on all of them if names is empty.
func (p *Prober) Windows(ctx context.Context, waiter wait.Waiter, names []string, choice config.Verify) (*Result, error) {
	nodes, err := p.nodes(ctx, corev1.Windows)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.Contains(snapshot.Names(nodes), name) {
			return nil, fmt.Errorf("the cluster has no Windows node named %q; `dormer status` lists them", name)
		}
	}
	if len(nodes) == 0 {
		return nil, errors.New("the cluster has no Windows node to verify; `dormer init` starts adding one")
	}
	if len(names) > 0 {
		nodes = slices.DeleteFunc(nodes, func(node *corev1.Node) bool { return !slices.Contains(names, node.Name) })
	}
	linux, err := p.usableLinuxNodes(ctx)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	return p.runChecks(ctx, waiter, result, func(s *session) error { return s.runMatrix(ctx, result, linux, nodes, choice) })
}

var corefileZone = regexp.MustCompile(`(?m)^\s*kubernetes\s+([A-Za-z0-9][A-Za-z0-9.-]*[A-Za-z0-9])`)

// suffix is what follows a Service's name in its full name.
func (s *session) suffix(ctx context.Context) string {
	return "." + s.namespace + ".svc." + s.domain(ctx)
}

func (s *session) domain(ctx context.Context) string {
	if s.Domain != "" {
		return s.Domain
	}
	if coreDNS, err := s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{}); err == nil {
		if match := corefileZone.FindStringSubmatch(coreDNS.Data["Corefile"]); match != nil {
			return match[1]
		}
	}
	// Without the right to read the Corefile, the usual domain is the best guess.
	return "cluster.local"
}

// runChecks calls fill in a new session to put outcomes into result, and then explains the failures.
func (p *Prober) runChecks(ctx context.Context, waiter wait.Waiter, result *Result, fill func(*session) error) (*Result, error) {
	err := p.inSession(ctx, waiter, p.Namespace, func(s *session) error {
		err := fill(s)
		if err == nil && result.Count(Fail) > 0 {
			result.policies = s.policies(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p.conclude(ctx, result), nil
}

func (p *Prober) conclude(ctx context.Context, result *Result) *Result {
	var findings []*check.Finding
	if result.Count(Fail) > 0 {
		findings = p.Diagnose(ctx)
	}
	result.Passed = result.find((*Cell).countsAgainst) == nil
	result.explain(findings)
	result.offerSkip()
	return result
}
