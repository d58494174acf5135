// Package kubeadm adds Windows hosts to a cluster that kubeadm built.
package kubeadm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	bootstrap "k8s.io/cluster-bootstrap/token/api"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

var (
	kubeadmConfig = cluster.ConfigMaps.Named(metav1.NamespaceSystem, "kubeadm-config")
	proxyConfig   = cluster.ConfigMaps.Named(metav1.NamespaceSystem, "kube-proxy")
	rootCA        = cluster.ConfigMaps.Named(metav1.NamespaceSystem, "kube-root-ca.crt")
	clusterInfo   = cluster.ConfigMaps.Named(metav1.NamespacePublic, bootstrap.ConfigMapClusterInfo)
)

// Cluster is what was read of a kubeadm cluster.
type Cluster struct {
	snapshot *snapshot.Snapshot
	software
	kubelet platform.KubeletSettings

	serviceCIDR, podCIDR string
	// endpoint is the API server as nodes reach it; advertised is what cluster-info says.
	endpoint, advertised string
	caCert               []byte
	caCertHash           string
	publicClusterInfo    bool
	// clockAhead is how far the API server's clock is ahead of this machine's.
	clockAhead time.Duration

	// leaving is set by Remove: the machines that Inspect must identify.
	leaving []leaver
}

// Read reads the platform's own facts.
func Read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot, r platform.Request) (*Cluster, error) {
	k := &Cluster{snapshot: s}
	if err := s.ReadConfigMaps(ctx, client, kubeadmConfig, proxyConfig, rootCA, clusterInfo, snapshot.KubeletConfig); err != nil {
		return nil, err
	}
	if err := k.interpret(r.Config.Kubeadm); err != nil {
		return nil, err
	}
	selected, err := r.Networks.Read(ctx, client, s)
	if err != nil {
		return nil, err
	}
	k.software = newSoftware(selected, r.Addons)
	k.publicClusterInfo, err = k.isPublic(ctx, client)
	return k, err
}

func (k *Cluster) interpret(overrides config.Kubeadm) error {
	var denied error
	value := func(ref cluster.Ref, key string) string {
		configMap, err := k.snapshot.ConfigMap(ref.Namespace, ref.Name)
		denied = errors.Join(denied, err)
		if configMap == nil {
			return ""
		}
		return configMap.Data[key]
	}
	text, info := value(kubeadmConfig, "ClusterConfiguration"), value(clusterInfo, bootstrap.KubeConfigKey)
	proxy, root := value(proxyConfig, "kubeconfig.conf"), value(rootCA, "ca.crt")
	kubelet := value(snapshot.KubeletConfig, "kubelet")
	if denied != nil {
		return denied
	} else if text == "" {
		return fmt.Errorf("kubeadm did not build this cluster: it has no %s. This dormer adds Windows nodes to kubeadm, EKS, and Cluster API on Azure", kubeadmConfig)
	}
	var settings struct {
		ControlPlaneEndpoint string `json:"controlPlaneEndpoint"`
		Networking           struct {
			ServiceSubnet string `json:"serviceSubnet"`
			PodSubnet     string `json:"podSubnet"`
		} `json:"networking"`
	}
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		return fmt.Errorf("%s is not valid: %w", kubeadmConfig, err)
	}
	k.serviceCIDR, k.podCIDR = settings.Networking.ServiceSubnet, settings.Networking.PodSubnet

	k.advertised, k.caCert = serverOf(info)
	ofProxy, _ := serverOf(proxy)
	k.endpoint = cmp.Or(overrides.APIEndpoint, k.advertised, ofProxy, hostAndPort("https://"+settings.ControlPlaneEndpoint, "6443"))
	if len(k.caCert) == 0 {
		k.caCert = []byte(root)
	}
	authorities, err := cert.ParseCertsPEM(k.caCert)
	if err != nil {
		return fmt.Errorf("neither %s nor %s holds the cluster's certificate authority: %w", clusterInfo, rootCA, err)
	}
	k.caCertHash = fmt.Sprintf("sha256:%x", sha256.Sum256(authorities[0].RawSubjectPublicKeyInfo))
	k.kubelet, err = platform.ParseKubeletSettings(kubelet)
	return err
}

// serverOf reads a kubeconfig that has one cluster.
func serverOf(kubeconfig string) (endpoint string, caCert []byte) {
	parsed, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil || len(parsed.Clusters) != 1 {
		return "", nil
	}
	for _, only := range parsed.Clusters {
		endpoint, caCert = hostAndPort(only.Server, "443"), only.CertificateAuthorityData
	}
	return endpoint, caCert
}

func hostAndPort(server, defaultPort string) string {
	parsed, err := url.Parse(server)
	if err != nil || parsed.Hostname() == "" {
		return ""
	}
	return net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPort))
}

// isPublic asks as a joining host does: without credentials. Even a refusal shows the server's clock.
func (k *Cluster) isPublic(ctx context.Context, client *cluster.Client) (bool, error) {
	unsigned := rest.AnonymousClientConfig(client.Config)
	unsigned.Wrap(func(next http.RoundTripper) http.RoundTripper { return serverClock{next, &k.clockAhead} })
	anonymous, err := cluster.NewClient(unsigned)
	if err != nil {
		return false, err
	}
	_, err = anonymous.CoreV1().ConfigMaps(clusterInfo.Namespace).Get(ctx, clusterInfo.Name, metav1.GetOptions{})
	if apierrors.IsTooManyRequests(err) || ctx.Err() != nil {
		return false, fmt.Errorf("reading %s: %w", clusterInfo, err)
	}
	// Any other refusal may come from a proxy in front. File discovery works either way.
	return err == nil, nil
}

// Pools has none to add, since here a pool is only its nodes.
func (*Cluster) Pools(*config.Config) []string { return nil }

// Describe lists what was found.
func (k *Cluster) Describe() []string {
	name := "no pod network that dormer knows"
	if network.IsAbsent(k.snapshot) {
		name = "no pod network yet"
	}
	return []string{"kubeadm", cmp.Or(k.network.Detected, name)}
}
