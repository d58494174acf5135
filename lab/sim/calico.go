package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/lab/tools"
)

// The ways in which Calico carries pod traffic. Two nodes can communicate only if they use the same one.
var (
	CalicoVXLAN = Tunnel{VNI: 4096, Port: 4789}
	// CalicoCrossSubnet uses VXLAN's port, but sends unencapsulated packets within a subnet, which Windows drops.
	CalicoCrossSubnet = Tunnel{VNI: -1, Port: 4789}
	// CalicoRouted is IPIP, or no encapsulation, over the routes that BGP distributes.
	CalicoRouted = Tunnel{Port: 179}
)

// CalicoHealth is the port of calico-node's readiness probe.
var CalicoHealth = Port{corev1.ProtocolTCP, 9099}

// CalicoPool is the spec of an IPPool.
type CalicoPool struct {
	CIDR      netip.Prefix
	VXLANMode string
}

// API returns a client for the API server at the address in the container's environment.
// Only a Linux container can reach the API server through its Service.
func (c *Container) API(ctx context.Context) (kubernetes.Interface, error) {
	config, host := c.inCluster(), c.Env["KUBERNETES_SERVICE_HOST"]
	if err := c.lookUp(host); err != nil {
		return nil, err
	}
	switch address := net.JoinHostPort(host, c.Env["KUBERNETES_SERVICE_PORT"]); {
	case isLoopback(host):
		config.Host = "https://" + address
	case c.kubelet.Machine.OS == corev1.Linux && (host == "" || c.isAPIService(ctx, host)):
	default:
		return nil, fmt.Errorf("dial tcp %s: %w", address, errTimeout)
	}
	return kubernetes.NewForConfig(config)
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || host == EndpointName
}

func (c *Container) getPools(client kubernetes.Interface) *rest.Request {
	group := cmp.Or(c.Env["CALICO_API_GROUP"], "crd.projectcalico.org/v1")
	return client.Discovery().RESTClient().Get().AbsPath("/apis", group, "ippools").SetHeader("Accept", "application/json")
}

// CalicoPools reads the pools, and the version of their list.
func (c *Container) CalicoPools(ctx context.Context, client kubernetes.Interface) (pools []CalicoPool, version string, err error) {
	var list struct {
		Metadata metav1.ListMeta
		Items    []struct{ Spec CalicoPool }
	}
	data, err := c.getPools(client).DoRaw(ctx)
	if err != nil {
		return nil, "", err
	}
	if err := json.Unmarshal(data, &list); err != nil || len(list.Items) == 0 {
		return nil, "", errors.Join(err, errors.New("no IP pool is configured"))
	}
	for _, item := range list.Items {
		pools = append(pools, item.Spec)
	}
	return pools, list.Metadata.ResourceVersion, nil
}

// calicoController simulates Calico's ordinary pods, which are ready once they have reached the API server.
func calicoController(ctx context.Context, c *Container) error {
	if _, err := c.API(ctx); err != nil {
		return err
	}
	return serve(ctx, c, CalicoHealth, 1)
}

// calicoNode watches the first IP pool for changes, but reads its networking backend only when it starts.
func (l *Linux) calicoNode(ctx context.Context, c *Container) error {
	client, err := c.API(ctx)
	if err != nil {
		return err
	}
	for ready := false; ctx.Err() == nil; ready = true {
		pools, version, err := c.CalicoPools(ctx, client)
		if err != nil {
			return err
		}
		tunnel, isVXLAN := map[string]Tunnel{"Always": CalicoVXLAN, "CrossSubnet": CalicoCrossSubnet}[pools[0].VXLANMode]
		if !isVXLAN && c.Env["CALICO_NETWORKING_BACKEND"] == "bird" {
			tunnel = CalicoRouted
		}
		if err := l.Machine.SetTunnel(tunnel); err != nil {
			return err
		}
		l.Networked.Store(true)
		if !ready {
			stop, err := c.Stack.Listen(CalicoHealth, 1)
			if err != nil {
				return err
			}
			defer stop()
		}
		c.awaitPoolChange(ctx, client, version)
	}
	return nil
}

func (c *Container) awaitPoolChange(ctx context.Context, client kubernetes.Interface, version string) {
	events, err := c.getPools(client).Param("watch", "true").Param("resourceVersion", version).Stream(ctx)
	if err != nil {
		_ = tools.Sleep(ctx, 200*time.Millisecond)
		return
	}
	defer events.Close()
	_, _ = events.Read([]byte{0})
}
