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

// howToGetManagementCluster is the advice for a user who has no management cluster.
const howToGetManagementCluster = `A new cluster needs a management cluster. To create one on this machine:
  kind create cluster
  clusterctl init --infrastructure azure --addon helm
or with DKP:
  dkp create bootstrap
  clusterctl init --addon helm`

// Management reads and writes the objects of one Cluster on its management cluster.
type Management struct {
	*plan.Management
	Namespace, Name string
	// ID identifies the management cluster. It is empty for a user who may not read kube-system.
	ID string
	// newClient creates the workload cluster's client, through the proxy or jump host that the user has chosen.
	newClient func(*rest.Config) (*cluster.Client, error)

	kinds
}

// openManagement discovers which kinds the kubeconfig's cluster serves, and reads its ID.
func openManagement(ctx context.Context, client *cluster.Client, settings config.Azure) (*Management, error) {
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

// managedClusters lists the Azure clusters that a management cluster manages, as far as the user may see them.
func managedClusters(ctx context.Context, client *cluster.Client) (keys []string) {
	served, _ := discover(ctx, client)
	all, _ := list[liveCluster](ctx, client, served.clusters, "", "")
	for _, one := range all {
		if one.Is.Spec.InfrastructureRef.Kind == served.azureClusters.Kind {
			keys = append(keys, one.Ref.Key())
		}
	}
	return keys
}

// clusterNameOf reads the Cluster's name from its nodes. The result is empty if Cluster API did not create the cluster.
func clusterNameOf(nodes []corev1.Node) config.Azure {
	for _, node := range nodes {
		if name := node.Annotations[clusterNameLabel]; name != "" {
			return config.Azure{Cluster: name, Namespace: node.Annotations["cluster.x-k8s.io/cluster-namespace"]}
		}
	}
	return config.Azure{}
}

// clusterRole is how the kubeconfig's cluster relates to the Cluster.
type clusterRole int

const (
	// separateManagement is a separate management cluster.
	separateManagement clusterRole = iota
	// selfManaged is the workload cluster, which contains its own Cluster API objects.
	selfManaged
	// workloadOnly is the workload cluster, whose Cluster API objects are in another cluster.
	workloadOnly
)

// readRole decides by the annotations that Cluster API has written on the nodes.
func (m *Management) readRole(ctx context.Context) (clusterRole, error) {
	nodes, err := m.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 20})
	if apierrors.IsForbidden(err) {
		return separateManagement, nil
	}
	if err != nil {
		return separateManagement, fmt.Errorf("listing nodes: %w", err)
	}
	if own := clusterNameOf(nodes.Items); own.Cluster != m.Name || own.ClusterNamespace() != m.Namespace {
		return separateManagement, nil
	}
	machines, err := list[struct{ Spec struct{ ProviderID string } }](ctx, m.Client, m.machines, m.Namespace, clusterNameLabel+"="+m.Name)
	if len(machines) == 0 {
		return workloadOnly, err
	}
	for _, machine := range machines {
		id := machine.Is.Spec.ProviderID
		hasID := func(node corev1.Node) bool { return strings.EqualFold(node.Spec.ProviderID, id) }
		if id != "" && slices.ContainsFunc(nodes.Items, hasID) {
			return selfManaged, nil
		}
	}
	// This cluster manages another cluster that has the same name.
	return separateManagement, nil
}

func (m *Management) notFoundError(ctx context.Context) error {
	reason := fmt.Sprintf("the cluster at %s has no Cluster %s", m.Client.Config.Host, m.ref().Key())
	if m.clusters.APIVersion == "" {
		reason = fmt.Sprintf("the cluster at %s does not run Cluster API", m.Client.Config.Host)
	} else if others := managedClusters(ctx, m.Client); len(others) > 0 {
		reason += ", but it has " + words.List(others)
	}
	return errors.New(reason + "; --kubeconfig or --context must name the management cluster")
}

// kubeconfig reads the workload cluster's kubeconfig from the Secret that Cluster API maintains.
func (m *Management) kubeconfig(ctx context.Context) ([]byte, error) {
	ref := cluster.Secrets.Named(m.Namespace, m.Name+"-kubeconfig")
	secret, err := m.Client.CoreV1().Secrets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err == nil {
		return secret.Data["value"], nil
	}
	if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the workload cluster's kubeconfig from %s: %w", ref, err)
	}
	found, err := get[liveCluster](ctx, m.Client, m.ref())
	if err != nil {
		return nil, err
	}
	if found.Object == nil {
		return nil, m.notFoundError(ctx)
	}
	return nil, fmt.Errorf("%s has no control plane yet: there is no %s", m.ref(), ref)
}

// connectWorkload connects to the workload cluster. It uses only credentials that are embedded in the Secret, so that someone who can
// write the Secret cannot run programs or read files on this machine.
func (m *Management) connectWorkload(ctx context.Context) (*cluster.Client, error) {
	text, err := m.kubeconfig(ctx)
	if err != nil {
		return nil, err
	}
	// The library's errors are not passed on, because they can quote the credentials.
	unusable := errors.New("the Secret " + m.ref().Key() + "-kubeconfig contains no kubeconfig with an embedded client certificate or token")
	file, err := clientcmd.Load(text)
	if err != nil || file.Contexts[file.CurrentContext] == nil {
		return nil, unusable
	}
	current := file.Contexts[file.CurrentContext]
	server := file.Clusters[current.Cluster]
	login := file.AuthInfos[current.AuthInfo]
	if server == nil || login == nil || login.Token == "" && len(login.ClientKeyData) == 0 {
		return nil, unusable
	}
	settings := &rest.Config{Host: server.Server, BearerToken: login.Token, TLSClientConfig: rest.TLSClientConfig{
		ServerName: server.TLSServerName, CAData: server.CertificateAuthorityData,
		CertData: login.ClientCertificateData, KeyData: login.ClientKeyData,
	}}
	return m.newClient(settings)
}
