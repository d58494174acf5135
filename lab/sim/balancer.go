package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/lab/tools"
)

// Balance simulates a cloud's service controller until ctx ends. It gives each LoadBalancer Service a
// real server on loopback, whose requests enter the simulated network at one machine.
func (n *Network) Balance(ctx context.Context, entry *Machine) {
	servers := map[types.UID]*http.Server{}
	for ; ctx.Err() == nil; _ = tools.Sleep(ctx, 200*time.Millisecond) {
		list, err := n.client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
		if err != nil {
			continue
		}
		exists := map[types.UID]bool{}
		for _, service := range list.Items {
			exists[service.UID] = true
			if service.Spec.Type == corev1.ServiceTypeLoadBalancer && servers[service.UID] == nil {
				if server, err := n.balance(ctx, entry, &service); err == nil {
					servers[service.UID] = server
				}
			}
		}
		for uid, server := range servers {
			if !exists[uid] {
				_ = server.Close()
				delete(servers, uid)
			}
		}
	}
	for _, server := range servers {
		_ = server.Close()
	}
}

func (n *Network) balance(ctx context.Context, entry *Machine, service *corev1.Service) (*http.Server, error) {
	// The server listens on the Service's port, so labs that run in parallel need different addresses.
	ip := fmt.Sprintf("127.4.%d.%d", rand.IntN(250), 1+rand.IntN(250))
	port := service.Spec.Ports[0]
	listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", ip, port.Port))
	if err != nil {
		return nil, err
	}
	target := Port{corev1.ProtocolTCP, port.TargetPort.IntValue()}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		backend, err := n.backend(r.Context(), service)
		if err != nil || entry.entry().send(service.Spec.ClusterIP, backend, target, true) != nil {
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write([]byte(strings.Repeat("x", n.replySize(backend, target))))
	})}
	go func() { _ = server.Serve(listener) }()
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip}}
	if _, err := n.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{}); err != nil {
		_ = server.Close()
		return nil, err
	}
	return server, nil
}
