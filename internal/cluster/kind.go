package cluster

import (
	"fmt"
	"strings"

	"dormer.dev/dormer/internal/words"
)

// Kind is a kind of object and where the API serves it.
type Kind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource"`
}

// The kinds that dormer plans with.
var (
	ClusterRoleBindings = Kind{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings"}
	ClusterRoles        = Kind{"rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles"}
	ConfigMaps          = Kind{"v1", "ConfigMap", "configmaps"}
	DaemonSets          = Kind{"apps/v1", "DaemonSet", "daemonsets"}
	Deployments         = Kind{"apps/v1", "Deployment", "deployments"}
	EndpointSlices      = Kind{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices"}
	Events              = Kind{"v1", "Event", "events"}
	Leases              = Kind{"coordination.k8s.io/v1", "Lease", "leases"}
	Namespaces          = Kind{"v1", "Namespace", "namespaces"}
	Nodes               = Kind{"v1", "Node", "nodes"}
	Pods                = Kind{"v1", "Pod", "pods"}
	RuntimeClasses      = Kind{"node.k8s.io/v1", "RuntimeClass", "runtimeclasses"}
	Secrets             = Kind{"v1", "Secret", "secrets"}
	ServiceAccounts     = Kind{"v1", "ServiceAccount", "serviceaccounts"}
	Services            = Kind{"v1", "Service", "services"}
	StatefulSets        = Kind{"apps/v1", "StatefulSet", "statefulsets"}
)

// The kinds of the admission warning, which Kubernetes 1.29 does not serve.
var (
	AdmissionPolicies       = Kind{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies"}
	AdmissionPolicyBindings = Kind{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"}
)

// The kinds that only rules read.
var (
	CronJobs               = Kind{"batch/v1", "CronJob", "cronjobs"}
	CSINodes               = Kind{"storage.k8s.io/v1", "CSINode", "csinodes"}
	Jobs                   = Kind{"batch/v1", "Job", "jobs"}
	MutatingWebhooks       = Kind{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"}
	ValidatingWebhooks     = Kind{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"}
	PersistentVolumeClaims = Kind{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"}
	PersistentVolumes      = Kind{"v1", "PersistentVolume", "persistentvolumes"}
	ReplicaSets            = Kind{"apps/v1", "ReplicaSet", "replicasets"}
	ReplicationControllers = Kind{"v1", "ReplicationController", "replicationcontrollers"}
	RoleBindings           = Kind{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings"}
	Roles                  = Kind{"rbac.authorization.k8s.io/v1", "Role", "roles"}
	StorageClasses         = Kind{"storage.k8s.io/v1", "StorageClass", "storageclasses"}

	// AWSAccounts is not a Kubernetes kind. It carries facts about a cluster from AWS to the rules, and into a bundle.
	AWSAccounts = Kind{"dormer.dev/v1alpha1", "AWSAccount", "awsaccounts"}

	AzureClusters          = Kind{"infrastructure.cluster.x-k8s.io/v1beta1", "AzureCluster", "azureclusters"}
	AzureMachineTemplates  = Kind{"infrastructure.cluster.x-k8s.io/v1beta1", "AzureMachineTemplate", "azuremachinetemplates"}
	CalicoInstallations    = Kind{"operator.tigera.io/v1", "Installation", "installations"}
	CalicoIPAMConfigs      = Kind{"crd.projectcalico.org/v1", "IPAMConfig", "ipamconfigs"}
	CalicoPolicies         = Kind{"crd.projectcalico.org/v1", "GlobalNetworkPolicy", "globalnetworkpolicies"}
	CalicoIPPools          = Kind{"crd.projectcalico.org/v1", "IPPool", "ippools"}
	CredentialSpecs        = Kind{"windows.k8s.io/v1", "GMSACredentialSpec", "gmsacredentialspecs"}
	EC2NodeClasses         = Kind{"karpenter.k8s.aws/v1", "EC2NodeClass", "ec2nodeclasses"}
	KarpenterNodePools     = Kind{"karpenter.sh/v1", "NodePool", "nodepools"}
	KubeadmConfigTemplates = Kind{"bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfigTemplate", "kubeadmconfigtemplates"}
	KubeadmControlPlanes   = Kind{"controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", "kubeadmcontrolplanes"}
	Machines               = Kind{"cluster.x-k8s.io/v1beta2", "Machine", "machines"}
	MachineDeployments     = Kind{"cluster.x-k8s.io/v1beta2", "MachineDeployment", "machinedeployments"}
)

// Group is the API group, empty for the core one.
func (k Kind) Group() string {
	if group, _, found := strings.Cut(k.APIVersion, "/"); found {
		return group
	}
	return ""
}

// Named refers to one object of the kind.
func (k Kind) Named(namespace, name string) Ref {
	return Ref{Type: k, Namespace: namespace, Name: name}
}

// Ref refers to one object.
type Ref struct {
	Type      Kind   `json:"type"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Key is namespace/name, or the name alone.
func (r Ref) Key() string { return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func (r Ref) String() string { return r.Type.Kind + " " + r.Key() }

// Kubectl is the kubectl command that applies verb to the object. more names others of its kind and namespace.
func (r Ref) Kubectl(verb string, more ...string) string {
	command := "kubectl"
	if r.Namespace != "" {
		command += " -n " + words.Shell(r.Namespace)
	}
	kind := strings.ToLower(r.Type.Kind)
	if group := r.Type.Group(); strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") {
		// Custom kinds share names with built-in ones.
		kind += "." + group
	}
	return fmt.Sprintf("%s %s %s %s", command, verb, words.Shell(kind), words.Arguments(append([]string{r.Name}, more...)))
}
