package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// ErrPortInUse means that something on a node listens on the port already.
var ErrPortInUse = errors.New("the port is in use")

// UDPAccess is what UDP, ReleaseUDP and APIEndpoint need.
func UDPAccess(namespace string) []cluster.Access {
	return slices.Concat(
		cluster.Pods.Named(namespace, "").Access("create", "list", "delete"),
		cluster.Services.Named(namespace, "").Access("list"),
		cluster.Events.Named(namespace, "").Access("list"))
}

func onHostNetwork(pod *corev1.Pod) { pod.Spec.HostNetwork = true }

// UDP verifies that each Linux node can send to a UDP port of the next node, in a ring. namespace must admit pods on the host network.
// Call ReleaseUDP afterwards.
func (p *Prober) UDP(ctx context.Context, waiter wait.Waiter, namespace string, port int) error {
	nodes, err := p.usableLinuxNodes(ctx)
	if err != nil || len(nodes) < 2 {
		return err
	}
	// An earlier run's listener must not be taken for a tunnel that holds the port.
	if err := p.ReleaseUDP(ctx, waiter, namespace); err != nil {
		return err
	}
	var attempts []attempt
	err = p.inSession(ctx, waiter, namespace, func(s *session) error {
		listen := agnhost{p.LinuxImage, corev1.Linux}.udpListener(port)
		var listeners []*probe
		for _, node := range nodes {
			listener := &probe{node: node, pod: s.pod("udp", node, listen)}
			onHostNetwork(listener.pod)
			listeners = append(listeners, listener)
		}
		if err := s.runPods(ctx, listeners, isReady, "a UDP listener"); err != nil {
			return err
		}
		for i, from := range nodes {
			to := listeners[(i+1)%len(listeners)]
			if to.failure != "" {
				return noListener(port, to.node, to.failure)
			}
			attempts = append(attempts, attempt{
				cell: &Cell{Node: from.Name, Peer: to.node.Name, Outcome: NotTried}, from: from,
				request: request{Action: sendUDP, Host: snapshot.InternalIP(to.node), Port: port},
			})
		}
		if err := s.try(ctx, attempts, onHostNetwork); err != nil {
			return err
		}
		// A listener counts as ready before it has tried to take the port.
		pods, _, err := s.readPods(ctx)
		for _, listener := range listeners {
			if pod := pods[listener.pod.Name]; pod != nil && snapshot.Summarize(pod).Trouble != "" {
				return noListener(port, listener.node, snapshot.Summarize(pod).Trouble)
			}
		}
		return err
	})
	var closed []string
	for _, a := range attempts {
		if a.cell.Outcome != Pass {
			closed = append(closed, fmt.Sprintf("from %s to %s (%s)", a.cell.Node, a.cell.Peer, a.cell.Evidence))
		}
	}
	if err == nil && len(closed) > 0 {
		err = fmt.Errorf("UDP %d does not pass %s; open it between all nodes", port, words.List(closed))
	}
	return err
}

func noListener(port int, node *corev1.Node, why string) error {
	if strings.Contains(why, "address already in use") {
		return fmt.Errorf("UDP %d on %s: %w", port, node.Name, ErrPortInUse)
	}
	return fmt.Errorf("no listener for UDP %d starts on %s: %s", port, node.Name, why)
}

// ReleaseUDP returns once no listener holds the port, even one of a killed run.
func (p *Prober) ReleaseUDP(ctx context.Context, waiter wait.Waiter, namespace string) error {
	return waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		pods, err := p.list(ctx, namespace, ownerLabel+"="+p.owner(), cluster.Pods)
		return awaitPods(pods), errors.Join(err, p.delete(ctx, pods))
	})
}
