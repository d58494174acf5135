package tigera

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab/controlplane"
)

const system = "calico-system"

const agentAccess = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: calico-node, namespace: calico-system}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: calico-node}
rules:
  - {apiGroups: [crd.projectcalico.org, projectcalico.org], resources: [ippools], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: calico-node}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: calico-node}
subjects: [{kind: ServiceAccount, name: calico-node, namespace: calico-system}]
`

// controller is the Deployment of calico-kube-controllers or of Calico's API server.
// The latter has no APIService, because the Kubernetes API server would then connect to a Service address.
const controller = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: calico-%[1]s
  ownerReferences: [{apiVersion: operator.tigera.io/v1, kind: Installation, name: default, uid: %[5]q, controller: true}]
spec:
  strategy: {type: %[2]s}
  selector: {matchLabels: {k8s-app: calico-%[1]s}}
  template:
    metadata: {labels: {k8s-app: calico-%[1]s}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      containers: [{name: calico-%[1]s, image: "quay.io/calico/%[1]s:%[3]s", env: %[4]s, readinessProbe: {tcpSocket: {port: 9099}}}]
`

const typha = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: calico-typha
  ownerReferences: [{apiVersion: operator.tigera.io/v1, kind: Installation, name: default, uid: %q, controller: true}]
spec:
  replicas: %d
  selector: {matchLabels: {k8s-app: calico-typha}}
  template:
    metadata: {labels: {k8s-app: calico-typha}}
    spec:
      hostNetwork: true
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: %s
      containers: [{name: calico-typha, image: "quay.io/calico/typha:%s", env: %s}]
`

const agent = `apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: %s
  ownerReferences: [{apiVersion: operator.tigera.io/v1, kind: Installation, name: default, uid: %q, controller: true}]
spec:
  selector: {matchLabels: {k8s-app: %[1]s}}
  template:
    metadata: {labels: {k8s-app: %[1]s}}
    spec:
      serviceAccountName: calico-node
      hostNetwork: true
      tolerations: [{operator: Exists}]
`

const onLinux = `      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: calico-node, image: "quay.io/calico/node:%s", env: %s, readinessProbe: {tcpSocket: {port: 9099}}}]
`

const onWindows = `      nodeSelector: {kubernetes.io/os: windows}
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\system'}}
      initContainers:
        - name: install-cni
          image: "quay.io/calico/cni-windows:%s"
          env: [{name: KUBERNETES_SERVICE_CIDRS, value: %q}, {name: KUBERNETES_DNS_SERVERS, value: %q}]
      containers: [{name: node, image: "quay.io/calico/node-windows:%[1]s", env: %[4]s, readinessProbe: {tcpSocket: {port: 9099}}}]
`

type autodetection struct {
	FirstFound                                     bool
	Interface, SkipInterface, CanReach, Kubernetes string
	CIDRs                                          []string
}

// method is the same for Linux and for Windows.
func (a autodetection) method() string {
	switch {
	case a.Interface != "":
		return "interface=" + a.Interface
	case a.SkipInterface != "":
		return "skip-interface=" + a.SkipInterface
	case a.CanReach != "":
		return "can-reach=" + a.CanReach
	case a.FirstFound:
		return "first-found"
	case len(a.CIDRs) > 0:
		return "cidr=" + strings.Join(a.CIDRs, ",")
	}
	return "kubernetes-internal-ip"
}

func asJSON[T any](value T) []byte {
	data, _ := json.Marshal(value)
	return data
}

// endpoint returns the variables for the API server's address, or nil unless both host and port are known.
func (o *Operator) endpoint() []corev1.EnvVar {
	if o.host == "" || o.port == "" {
		return nil
	}
	return []corev1.EnvVar{{Name: "KUBERNETES_SERVICE_HOST", Value: o.host}, {Name: "KUBERNETES_SERVICE_PORT", Value: o.port}}
}

func (o *Operator) agentEnv(install installation, withBGP string) []byte {
	backend := "vxlan"
	if install.Spec.CalicoNetwork.BGP == "Enabled" {
		backend = withBGP
	}
	env := append([]corev1.EnvVar{{Name: "CALICO_NETWORKING_BACKEND", Value: backend}}, o.endpoint()...)
	env = append(env, corev1.EnvVar{Name: "IP_AUTODETECTION_METHOD", Value: install.Spec.CalicoNetwork.NodeAddressAutodetectionV4.method()})
	if o.v3 {
		env = append(env, corev1.EnvVar{Name: "CALICO_API_GROUP", Value: o.storage().String()})
	}
	return asJSON(env)
}

// agentDNS returns the DNS settings of calico-node's pod, which differ between releases.
func agentDNS(install installation, self corev1.PodSpec, version string) string {
	switch {
	case version >= "v3.31":
		policy := cmp.Or(install.Spec.CalicoNodeDaemonSet.Spec.Template.Spec.DNSPolicy, self.DNSPolicy)
		return fmt.Sprintf("      dnsPolicy: %s\n      dnsConfig: %s\n", policy, asJSON(cmp.Or(self.DNSConfig, &corev1.PodDNSConfig{})))
	case version >= "v3.30.4":
		return "      dnsPolicy: Default\n"
	case version >= "v3.30":
		return "      dnsPolicy: ClusterFirstWithHostNet\n"
	}
	return ""
}

func (o *Operator) linuxAgent(install installation, self corev1.PodSpec, version string) string {
	return fmt.Sprintf(agent, "calico-node", install.Metadata.UID) + agentDNS(install, self, version) +
		fmt.Sprintf(onLinux, version, o.agentEnv(install, "bird"))
}

func (o *Operator) windowsAgent(install installation, version string) string {
	return fmt.Sprintf(agent, "calico-node-windows", install.Metadata.UID) +
		fmt.Sprintf(onWindows, version, strings.Join(install.Spec.ServiceCIDRs, ","), controlplane.DNSAddress, o.agentEnv(install, "windows-bgp"))
}

func (o *Operator) typha(install installation, version string, replicas int) string {
	tolerations := install.Spec.TyphaDeployment.Spec.Template.Spec.Tolerations
	if tolerations == nil {
		tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	return fmt.Sprintf(typha, install.Metadata.UID, replicas, asJSON(tolerations), version, asJSON(append([]corev1.EnvVar{}, o.endpoint()...)))
}

// controller renders a Deployment on the pod network. From Calico 3.32, such pods use separate keys of the endpoint ConfigMap.
func (o *Operator) controller(install installation, name, strategy, version string) string {
	env := []corev1.EnvVar{}
	if version < "v3.32" {
		env = append(env, o.endpoint()...)
	}
	return fmt.Sprintf(controller, name, strategy, version, asJSON(env), install.Metadata.UID)
}
