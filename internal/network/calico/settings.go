package calico

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
)

// This file says what Windows needs of Calico's settings, for the rules and the steps alike.

var (
	installationRef = cluster.CalicoInstallations.Named("", "default")
	endpointRef     = snapshot.CalicoEndpoint
)

const (
	hostKey = "KUBERNETES_SERVICE_HOST"
	portKey = "KUBERNETES_SERVICE_PORT"

	vxlan          = "VXLAN"
	unencapsulated = "None"

	replaceHandWritten = "Delete it, and set windowsDataplane: HNS in the Installation, so that the operator runs its own."
)

var leaveBPF = "Restore kube-proxy on Linux, then: " + check.Patch(installationRef,
	[]byte(`{"spec":{"calicoNetwork":{"linuxDataplane":"Iptables"}}}`))

type installation struct {
	Spec struct {
		Variant, KubernetesProvider string
		ServiceCIDRs                []string
		CNI                         struct {
			Type string
			IPAM struct{ Type string }
		}
		CalicoNetwork struct {
			BGP, WindowsDataplane, LinuxDataplane string
			ClusterRoutingMode                    string
			IPPools                               []listedPool
			NodeAddressAutodetectionV4            *autodetection
		}
		WindowsNodes        struct{ VXLANAdapter string }
		CalicoNodeDaemonSet struct {
			Spec struct {
				Template struct {
					Spec struct{ DNSPolicy corev1.DNSPolicy }
				}
			}
		}
	}
	Status struct{ CalicoVersion string }
}

func (i installation) isOnWindows() bool { return i.Spec.CalicoNetwork.WindowsDataplane == "HNS" }
func (i installation) usesBGP() bool     { return i.Spec.CalicoNetwork.BGP != "Disabled" }
func (i installation) usesBPF() bool     { return i.Spec.CalicoNetwork.LinuxDataplane == "BPF" }
func (i installation) hasOwnIPAM() bool  { return cmp.Or(i.Spec.CNI.IPAM.Type, "Calico") == "Calico" }

func (i installation) dnsPolicy() corev1.DNSPolicy {
	return i.Spec.CalicoNodeDaemonSet.Spec.Template.Spec.DNSPolicy
}

// dnsService is where the operator looks for the address that Windows pods get as their name server.
func (i installation) dnsService() cluster.Ref {
	switch i.Spec.KubernetesProvider {
	case "OpenShift":
		return cluster.Services.Named("openshift-dns", "dns-default")
	case "RKE2":
		return cluster.Services.Named(metav1.NamespaceSystem, "rke2-coredns-rke2-coredns")
	}
	return cluster.Services.Named(metav1.NamespaceSystem, "kube-dns")
}

// listedPool is an entry of the Installation's ipPools.
type listedPool struct {
	CIDR, Encapsulation string
	AllowedUses         []string
}

func (l listedPool) encapsulation() string { return cmp.Or(l.Encapsulation, "IPIP") }

// entryOf finds the Installation's entry for an IPPool.
func (i installation) entryOf(p ipPool) (listedPool, bool) {
	return lists.Lookup(i.Spec.CalicoNetwork.IPPools, func(l listedPool) bool { return l.CIDR == p.Spec.CIDR })
}

// isForLoadBalancers reports whether a pool with these allowed uses gives no pod an address. Calico lets such a pool have no tunnel.
func isForLoadBalancers(uses []string) bool { return slices.Equal(uses, []string{"LoadBalancer"}) }

// routes reports whether Calico is the pod network, and does not only enforce policy. AKS, EKS and GKE default to their own plugin.
func (i installation) routes() bool {
	return i.Spec.CNI.Type == "Calico" || i.Spec.CNI.Type == "" && !slices.Contains([]string{"AKS", "EKS", "GKE"}, i.Spec.KubernetesProvider)
}

type ipamConfig struct{ Spec struct{ StrictAffinity bool } }

type ipPool struct {
	Spec struct {
		CIDR, IPIPMode, VXLANMode    string
		NodeSelector, AssignmentMode string
		AllowedUses                  []string
		BlockSize                    int
		Disabled                     bool
	}
}

// encapsulation converts the IPPool's modes to the value that the Installation uses for them.
func (p ipPool) encapsulation() string {
	if mode := cmp.Or(p.Spec.IPIPMode, "Never"); mode != "Never" {
		return "IPIP" + strings.TrimPrefix(mode, "Always")
	} else if mode := cmp.Or(p.Spec.VXLANMode, "Never"); mode != "Never" {
		return vxlan + strings.TrimPrefix(mode, "Always")
	}
	return unencapsulated
}

// pool is a CIDR of pod addresses, and the object in which to change it.
type pool struct {
	*cluster.Object
	cidr          netip.Prefix
	encapsulation string
	fix           string
	// entry is the pool's index in the Installation's list, if Object is the Installation.
	entry int
}

func (p pool) isWrong() bool {
	return p.encapsulation != vxlan && p.encapsulation != unencapsulated && !p.cidr.Addr().Is6()
}

func (s store) toVXLAN(ipPool cluster.Ref) string {
	return check.Patch(s.ipPools.Named("", ipPool.Name), []byte(`{"spec":{"ipipMode":"Never","vxlanMode":"Always"}}`))
}

// poolsOf lists the Installation's pools for pods, in its order, and then the others that are in use.
func poolsOf(kinds store, found snapshot.Typed[installation], ipPools []snapshot.Typed[ipPool]) []pool {
	var all []pool
	for i, p := range found.Is.Spec.CalicoNetwork.IPPools {
		cidr, _ := netip.ParsePrefix(p.CIDR)
		fix := fmt.Sprintf(`%s --type json -p '[{"op":"add","path":"/spec/calicoNetwork/ipPools/%d/encapsulation","value":"VXLAN"}]'`,
			found.Ref.Kubectl("patch"), i)
		if !isForLoadBalancers(p.AllowedUses) {
			all = append(all, pool{found.Object, cidr, p.encapsulation(), fix, i})
		}
	}
	for _, p := range ipPools {
		cidr, _ := netip.ParsePrefix(p.Is.Spec.CIDR)
		// The operator reverts an edit of a pool that the Installation lists.
		isListed := slices.ContainsFunc(all, func(other pool) bool { return other.cidr == cidr })
		if !p.Is.Spec.Disabled && !isListed && !isForLoadBalancers(p.Is.Spec.AllowedUses) {
			all = append(all, pool{Object: p.Object, cidr: cidr, encapsulation: p.Is.encapsulation(), fix: kinds.toVXLAN(p.Ref)})
		}
	}
	return all
}

// isManaged reports whether the operator changes an IPPool. Calico's API server stores an object's labels in an annotation.
func isManaged(ipPool *cluster.Object) bool {
	meta := ipPool.Meta
	if stored, exists := meta.Annotations["projectcalico.org/metadata"]; exists {
		meta = metav1.ObjectMeta{}
		_ = json.Unmarshal([]byte(stored), &meta)
	}
	return meta.Labels[cluster.ManagedByLabel] == "tigera-operator"
}

// endpointIn is host:port, or empty unless the ConfigMap's data has both.
func endpointIn(data map[string]string) string {
	if data[hostKey] == "" || data[portKey] == "" {
		return ""
	}
	return net.JoinHostPort(data[hostKey], data[portKey])
}

// isService reports whether the API server is named by its Service.
func isService(host string, serviceCIDRs []string) bool {
	address, _ := netip.ParseAddr(host)
	return strings.HasPrefix(host, "kubernetes.default") || slices.ContainsFunc(serviceCIDRs, func(text string) bool {
		// A node's address can be in the CIDR too, but the Service always has its first address.
		cidr, err := netip.ParsePrefix(text)
		return err == nil && cidr.Masked().Addr().Next() == address
	})
}
