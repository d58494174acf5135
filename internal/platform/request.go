package platform

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
)

// Request is all that the user has said about which cluster to reach, and how.
type Request struct {
	Config *config.Config
	Flags  Flags
	// Networks and Addons are the whole lists, of which the platform picks those that apply.
	Networks network.List
	Addons   addon.List
	// Removal is nil for all commands but `remove`. That command needs no configuration, so Connect
	// records in it the flags that named the cluster, and a saved removal brings them back.
	Removal *plan.Removal
}

// Flags are the connection flags of the command line. They take precedence over the configuration.
type Flags struct {
	// Kubectl is nil if the kubeconfig must not be used.
	Kubectl *genericclioptions.ConfigFlags
	// Clusters has the value of each --PLATFORM-cluster flag that was given, by platform.
	Clusters        map[string]string
	Region, Profile string
	Proxy, JumpHost string
}

// ClusterToDelete is the value of --delete-cluster.
func (r Request) ClusterToDelete() string {
	if r.Removal == nil {
		return ""
	}
	return r.Removal.Cluster
}

// ErrNoKubeconfig means that no kubeconfig names a cluster.
var ErrNoKubeconfig = errors.New("no cluster is configured; set KUBECONFIG, or pass --kubeconfig or --context, as for kubectl, " +
	"or name a cluster with one of the flags in `dormer --help`")

// Kubeconfig loads the current context as kubectl does, and also returns the name that the kubeconfig gives its cluster.
func (r Request) Kubeconfig() (settings *rest.Config, clusterName string, err error) {
	flags := r.Flags.Kubectl
	if flags == nil {
		return nil, "", ErrNoKubeconfig
	}
	settings, err = flags.ToRESTConfig()
	if err != nil {
		return nil, "", err
	}
	// With no kubeconfig, the library falls back to a port that no cluster has served in years.
	if settings.Host == "http://localhost:8080" && *flags.APIServer == "" {
		return nil, "", ErrNoKubeconfig
	}
	clusterName = *flags.ClusterName
	if raw, err := flags.ToRawKubeConfigLoader().RawConfig(); err == nil && clusterName == "" {
		if current := raw.Contexts[cmp.Or(*flags.Context, raw.CurrentContext)]; current != nil {
			clusterName = current.Cluster
		}
	}
	return settings, clusterName, nil
}

// Route returns the proxy and the jump host through which the API server is reached. Either may be empty.
func (r Request) Route() (proxy, jumpHost string) {
	if r.Flags.Proxy != "" || r.Flags.JumpHost != "" {
		return r.Flags.Proxy, r.Flags.JumpHost
	}
	return r.Config.APIRoute()
}

// NewClient makes a client whose traffic takes the Route. It does not contact the API server.
func (r Request) NewClient(settings *rest.Config) (*cluster.Client, error) {
	proxy, jumpHost := r.Route()
	if proxy != "" {
		proxyURL, err := url.Parse(proxy)
		if err != nil {
			// The library's error would print the URL's password.
			return nil, errors.New("the proxy is not a URL; correct --proxy")
		}
		settings.Proxy = http.ProxyURL(proxyURL)
	} else if jumpHost != "" && settings.Proxy == nil {
		// HTTPS_PROXY is this machine's way out, and the jump host may not reach it.
		settings.Proxy = http.ProxyURL(nil)
	}
	if jumpHost != "" {
		tunnel, err := host.NewTunnel(jumpHost, r.Config.SSH)
		if err != nil {
			return nil, fmt.Errorf("jump host: %w", err)
		}
		settings.Dial = tunnel.DialContext
	}
	return cluster.NewClient(settings)
}

// ConnectByKubeconfig reaches the cluster of the current context.
func (r Request) ConnectByKubeconfig() (BaseConnection, error) {
	settings, _, err := r.Kubeconfig()
	if err != nil {
		return BaseConnection{}, err
	}
	client, err := r.NewClient(settings)
	return BaseConnection{API: Clients{Client: client}}, err
}
