package verify

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// server is a pod that answers, and its Service.
type server struct {
	probe
	serviceIP string
	// nodePort is 0 on Linux, if the NodePort check is skipped, or if the cluster refused a NodePort. nodePortRefusal then says why.
	nodePort        int
	nodePortRefusal string
}

func (s *server) podIP() string { return s.pod.Status.PodIP }

// leftOut is the failure of a Linux server that was never asked for.
const leftOut = "Linux probe pods were left out"

// absentServer returns a placeholder for a Linux server, so that the checks that need it say why they were not tried.
func absentServer(node *corev1.Node) *server {
	return &server{probe: probe{node: node, pod: &corev1.Pod{}, failure: leftOut}}
}

// expose creates a server's Service. On Windows it has a NodePort, unless a quota, a policy or an exhausted port range prevents that.
func (s *session) expose(ctx context.Context, started *server) error {
	services := s.Client.CoreV1().Services(s.namespace)
	service := serviceFor(started.pod)
	if snapshot.OS(started.node) == corev1.Windows && !s.skips(LinuxToWindowsNodePort) {
		service.Spec.Type = corev1.ServiceTypeNodePort
		err := cluster.Created(services.Create(ctx, service, metav1.CreateOptions{}))
		if !isRefusal(err) && !apierrors.IsInternalError(err) {
			return err
		}
		started.nodePortRefusal = words.OneLine(err.Error())
		service.Spec.Type = corev1.ServiceTypeClusterIP
	}
	return cluster.Created(services.Create(ctx, service, metav1.CreateOptions{}))
}

func isReadyEndpoint(e discoveryv1.Endpoint) bool {
	return e.Conditions.Ready == nil || *e.Conditions.Ready
}

// startServers returns a server for each node, whether or not it came up.
func (s *session) startServers(ctx context.Context, nodes []*corev1.Node) ([]*server, error) {
	var servers []*server
	var probes []*probe
	for _, node := range nodes {
		container := s.programOn(node).server()
		container.ReadinessProbe = &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(serverPort)}},
			PeriodSeconds: 2,
		}
		started := &server{probe: probe{node: node, pod: s.pod("server", node, container)}}
		if err := s.create(ctx, "a probe Service", func(ctx context.Context) error { return s.expose(ctx, started) }); err != nil {
			return nil, err
		}
		servers = append(servers, started)
		probes = append(probes, &started.probe)
	}
	if err := s.runPods(ctx, probes, isReady, "a probe server"); err != nil {
		return nil, err
	}
	return servers, s.wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		list, err := s.Client.DiscoveryV1().EndpointSlices(s.namespace).List(ctx, metav1.ListOptions{LabelSelector: s.selector()})
		if err != nil {
			return wait.Done, err
		}
		services, err := s.Client.CoreV1().Services(s.namespace).List(ctx, metav1.ListOptions{LabelSelector: s.selector()})
		if err != nil {
			return wait.Done, err
		}
		for _, started := range servers {
			if service, found := lists.Lookup(services.Items, func(service corev1.Service) bool { return service.Name == started.pod.Name }); found {
				started.serviceIP = service.Spec.ClusterIP
				started.nodePort = int(service.Spec.Ports[0].NodePort)
			}
			serves := func(slice discoveryv1.EndpointSlice) bool {
				return slice.Labels[discoveryv1.LabelServiceName] == started.pod.Name &&
					slices.ContainsFunc(slice.Endpoints, isReadyEndpoint)
			}
			if started.failure == "" && !slices.ContainsFunc(list.Items, serves) {
				return wait.For("the endpoints of the probes' Services"), nil
			}
		}
		return wait.Done, nil
	})
}
