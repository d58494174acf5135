package verify

import (
	"context"
	"fmt"
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

const (
	caVolume = "authority"
	caFolder = "/authority"
)

// Caller says from where a client reaches the API server. The zero value is the node itself, with the node's resolver.
type Caller struct {
	PodNetwork bool
	DNSPolicy  corev1.DNSPolicy
	DNSConfig  *corev1.PodDNSConfig
}

func (c Caller) customize(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{{Name: caVolume, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"}},
	}}}
	pod.Spec.HostNetwork = !c.PodNetwork
	pod.Spec.DNSPolicy = c.DNSPolicy
	pod.Spec.DNSConfig = c.DNSConfig
}

// APIEndpoint verifies that such a caller on every Linux node reaches this cluster's API server at host:port, and that
// its certificate is good for that host. namespace must admit pods on the host's network.
func (p *Prober) APIEndpoint(ctx context.Context, waiter wait.Waiter, namespace, endpoint string, from Caller) error {
	host, digits, err := net.SplitHostPort(endpoint)
	if err != nil {
		return err
	}
	port, err := strconv.Atoi(digits)
	if err != nil {
		return fmt.Errorf("%s has no port number", endpoint)
	}
	nodes, err := p.usableLinuxNodes(ctx)
	if err != nil {
		return err
	}
	attempts := lists.Map(nodes, func(node *corev1.Node) attempt {
		return attempt{
			cell: &Cell{Node: node.Name, Outcome: NotTried}, from: node, request: request{Action: verifyTLS, Host: host, Port: port},
		}
	})
	if err := p.inSession(ctx, waiter, namespace, func(s *session) error { return s.try(ctx, attempts, from.customize) }); err != nil {
		return err
	}
	var failed []string
	var evidence string
	for _, a := range attempts {
		if a.cell.Outcome != Pass {
			failed = append(failed, a.cell.Node)
			evidence = a.cell.Evidence
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("the API server was not reached at %s from %s (%s)", endpoint, words.List(failed), evidence)
	}
	return nil
}
