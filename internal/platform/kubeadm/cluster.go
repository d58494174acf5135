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

// Cluster contains the facts that were read from a kubeadm cluster.
type Cluster struct {
	platform.BaseCluster
	snapshot *snapshot.Snapshot
	software
	kubelet platform.KubeletSettings

	serviceCIDR, podCIDR string
	// endpoint is the address at which nodes reach the API server. advertised is the address in cluster-info.
	endpoint, advertised string
	caCert               []byte
	caCertHash           string
	publicClusterInfo    bool
	// clockAhead is how far the API server's clock is ahead of the local clock.
	clockAhead time.Duration

	// toIdentify lists the machines whose identity Inspect must confirm. Remove sets it.
	toIdentify []removableHost
}

// Read reads kubeadm's ConfigMaps and detects the pod network.
func Read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot, r platform.Request) (*Cluster, error) {
	c := &Cluster{snapshot: s}
	if err := s.ReadConfigMaps(ctx, client, kubeadmConfig, proxyConfig, rootCA, clusterInfo, snapshot.KubeletConfig); err != nil {
		return nil, err
	}
	if err := c.parseConfigMaps(r.Config.Kubeadm); err != nil {
		return nil, err
	}
	selected, err := r.Networks.Read(ctx, client, s)
	if err != nil {
		return nil, err
	}
	c.software = newSoftware(selected, r.Addons)
	c.publicClusterInfo, err = c.isClusterInfoPublic(ctx, client)
	return c, err
}

func (c *Cluster) parseConfigMaps(overrides config.Kubeadm) error {
	var denied error
	value := func(ref cluster.Ref, key string) string {
		configMap, err := c.snapshot.ConfigMap(ref.Namespace, ref.Name)
		denied = errors.Join(denied, err)
		if configMap == nil {
			return ""
		}
		return configMap.Data[key]
	}
	text := value(kubeadmConfig, "ClusterConfiguration")
	info := value(clusterInfo, bootstrap.KubeConfigKey)
	proxy := value(proxyConfig, "kubeconfig.conf")
	root := value(rootCA, "ca.crt")
	kubelet := value(snapshot.KubeletConfig, "kubelet")
	if denied != nil {
		return denied
	}
	if text == "" {
		return fmt.Errorf("kubeadm did not build this cluster: it has no %s. "+
			"dormer supports kubeadm, EKS, and Cluster API on Azure", kubeadmConfig)
	}
	var settings struct {
		ControlPlaneEndpoint string
		Networking           struct{ ServiceSubnet, PodSubnet string }
	}
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		return fmt.Errorf("%s is not valid: %w", kubeadmConfig, err)
	}
	c.serviceCIDR, c.podCIDR = settings.Networking.ServiceSubnet, settings.Networking.PodSubnet

	c.advertised, c.caCert = serverOf(info)
	proxyServer, _ := serverOf(proxy)
	c.endpoint = cmp.Or(overrides.APIEndpoint, c.advertised, proxyServer, hostAndPort("https://"+settings.ControlPlaneEndpoint, "6443"))
	if len(c.caCert) == 0 {
		c.caCert = []byte(root)
	}
	authorities, err := cert.ParseCertsPEM(c.caCert)
	if err != nil {
		return fmt.Errorf("neither %s nor %s contains the cluster's certificate authority: %w", clusterInfo, rootCA, err)
	}
	c.caCertHash = fmt.Sprintf("sha256:%x", sha256.Sum256(authorities[0].RawSubjectPublicKeyInfo))
	c.kubelet, err = platform.ParseKubeletSettings(kubelet)
	return err
}

// serverOf returns the API endpoint and the CA certificate of a kubeconfig that has exactly one cluster.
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

// isClusterInfoPublic reports whether cluster-info can be read without credentials, as a joining host reads it.
// It also measures the API server's clock, which works even if the request is denied.
func (c *Cluster) isClusterInfoPublic(ctx context.Context, client *cluster.Client) (bool, error) {
	anonymousConfig := rest.AnonymousClientConfig(client.Config)
	anonymousConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockTransport{next, &c.clockAhead} })
	anonymous, err := cluster.NewClient(anonymousConfig)
	if err != nil {
		return false, err
	}
	_, err = anonymous.CoreV1().ConfigMaps(clusterInfo.Namespace).Get(ctx, clusterInfo.Name, metav1.GetOptions{})
	if apierrors.IsTooManyRequests(err) || ctx.Err() != nil {
		return false, fmt.Errorf("reading %s: %w", clusterInfo, err)
	}
	// Any other error may come from a proxy in front of the API server. kubeadm's file-based discovery works in both cases.
	return err == nil, nil
}

// Describe returns the names of the platform and the pod network.
func (c *Cluster) Describe() []string {
	name := "no supported pod network"
	if network.IsAbsent(c.snapshot) {
		name = "no pod network yet"
	}
	return []string{"kubeadm", cmp.Or(c.network.Detected, name)}
}
