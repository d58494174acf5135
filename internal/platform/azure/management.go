package azure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// HowToManage says how to get a management cluster.
const HowToManage = `A new cluster needs a management cluster. To make one on this machine:
  kind create cluster
  clusterctl init --infrastructure azure --addon helm
or with DKP:
  dkp create bootstrap
  clusterctl init --addon helm`

// Management is the way to one Cluster's objects.
type Management struct {
	*plan.Management
	Namespace, Name string
	// ID identifies the management cluster. It is empty for a user who may not read kube-system.
	ID string
	// NewClient makes the workload cluster's client, through the proxy or jump host that the user has chosen.
	NewClient func(*rest.Config) (*cluster.Client, error)

	kinds
}

// Open asks the cluster of the kubeconfig which kinds it serves.
func Open(ctx context.Context, client *cluster.Client, settings config.Azure) (*Management, error) {
	m := &Management{Namespace: settings.ClusterNamespace(), Name: settings.Cluster}
	m.Management = plan.NewManagement(client, m.Namespace, m.Name)
	var err error
	m.kinds, err = discover(ctx, client)
	if err != nil {
		return nil, err
	}
	system, err := client.Get(ctx, cluster.Namespaces.Named("", metav1.NamespaceSystem))
	if system != nil {
		m.ID = string(system.Meta.UID)
	} else if !apierrors.IsForbidden(err) {
		return m, err
	}
	return m, nil
}

func (m *Management) ref() cluster.Ref { return m.clusters.Named(m.Namespace, m.Name) }

// Manages lists the Azure clusters that a cluster has the objects of, as far as the user may see.
func Manages(ctx context.Context, client *cluster.Client) (keys []string) {
	served, _ := discover(ctx, client)
	all, _ := list[liveCluster](ctx, client, served.clusters, "", "")
	for _, one := range all {
		if one.Is.Spec.InfrastructureRef.Kind == served.azureClusters.Kind {
			keys = append(keys, one.Ref.Key())
		}
	}
	return keys
}

// NameOn reads from its nodes which Cluster a cluster is. It is empty for one that Cluster API did not make.
func NameOn(nodes []corev1.Node) config.Azure {
	for _, node := range nodes {
		if name := node.Annotations[clusterNameLabel]; name != "" {
			return config.Azure{Cluster: name, Namespace: node.Annotations["cluster.x-k8s.io/cluster-namespace"]}
		}
	}
	return config.Azure{}
}

// Role is what the cluster of the kubeconfig is to the Cluster.
type Role int

// The roles.
const (
	Managing Role = iota
	SelfManaged
	// WorkloadOnly is the cluster itself, whose objects are elsewhere.
	WorkloadOnly
)

// Role goes by what Cluster API has written on the nodes.
func (m *Management) Role(ctx context.Context) (Role, error) {
	nodes, err := m.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 20})
	if apierrors.IsForbidden(err) {
		return Managing, nil
	} else if err != nil {
		return Managing, fmt.Errorf("listing nodes: %w", err)
	}
	if is := NameOn(nodes.Items); is.Cluster != m.Name || is.ClusterNamespace() != m.Namespace {
		return Managing, nil
	}
	machines, err := list[struct{ Spec struct{ ProviderID string } }](ctx, m.Client, m.machines, m.Namespace, clusterNameLabel+"="+m.Name)
	if len(machines) == 0 {
		return WorkloadOnly, err
	}
	for _, machine := range machines {
		if id := machine.Is.Spec.ProviderID; id != "" && slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return strings.EqualFold(node.Spec.ProviderID, id) }) {
			return SelfManaged, nil
		}
	}
	// It manages another of its own name.
	return Managing, nil
}

func (m *Management) absent(ctx context.Context) error {
	reason := fmt.Sprintf("the cluster at %s has no Cluster %s", m.Client.Config.Host, m.ref().Key())
	if m.clusters.APIVersion == "" {
		reason = fmt.Sprintf("the cluster at %s does not run Cluster API", m.Client.Config.Host)
	} else if others := Manages(ctx, m.Client); len(others) > 0 {
		reason += ", but it has " + words.List(others)
	}
	return errors.New(reason + "; --kubeconfig or --context must name the management cluster")
}

// kubeconfig is the workload cluster's, as Cluster API keeps it.
func (m *Management) kubeconfig(ctx context.Context) ([]byte, error) {
	ref := cluster.Secrets.Named(m.Namespace, m.Name+"-kubeconfig")
	secret, err := m.Client.CoreV1().Secrets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err == nil {
		return secret.Data["value"], nil
	} else if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the workload cluster's kubeconfig from %s: %w", ref, err)
	}
	if found, err := get[liveCluster](ctx, m.Client, m.ref()); err != nil {
		return nil, err
	} else if found.Object == nil {
		return nil, m.absent(ctx)
	}
	return nil, fmt.Errorf("%s has no control plane yet: there is no %s", m.ref(), ref)
}

// Workload connects to the workload cluster. It takes only what stands in the Secret itself:
// whoever may write that must not get to run programs or read files on this machine.
func (m *Management) Workload(ctx context.Context) (*cluster.Client, error) {
	text, err := m.kubeconfig(ctx)
	if err != nil {
		return nil, err
	}
	// The library's errors can quote the file.
	unusable := errors.New("the Secret " + m.ref().Key() + "-kubeconfig holds no kubeconfig with a certificate or a token of its own")
	file, err := clientcmd.Load(text)
	if err != nil || file.Contexts[file.CurrentContext] == nil {
		return nil, unusable
	}
	current := file.Contexts[file.CurrentContext]
	server, login := file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]
	if server == nil || login == nil || login.Token == "" && len(login.ClientKeyData) == 0 {
		return nil, unusable
	}
	settings := &rest.Config{Host: server.Server, BearerToken: login.Token, TLSClientConfig: rest.TLSClientConfig{
		ServerName: server.TLSServerName, CAData: server.CertificateAuthorityData, CertData: login.ClientCertificateData, KeyData: login.ClientKeyData,
	}}
	return m.NewClient(settings)
}
