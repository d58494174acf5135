package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/platform/azure"
	"dormer.dev/dormer/internal/platform/eks"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/verify"
)

// session is one command's connection to the cluster.
type session struct {
	*app
	// client is nil while unreached says why.
	client    *cluster.Client
	unreached error
	// management is nil unless Cluster API manages the cluster.
	management *azure.Management
	account    *eks.Account
	config     *config.Config
	// created is set once this run has made the cluster, which AWS may take a moment to show.
	created bool
	// verified is the latest matrix.
	verified *verify.Result
}

func (a *app) addReachFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.reach.Cluster, "eks-cluster", "", "Reach the EKS cluster of this `NAME` with your AWS credentials, and no kubeconfig")
	flags.StringVar(&a.reach.Region, "region", "", "Its AWS `REGION`")
	flags.StringVar(&a.reach.Profile, "profile", "", "The AWS `PROFILE` to use")
	flags.StringVar(&a.azureCluster, "azure-cluster", "", "Reach the Cluster API cluster `[NAMESPACE/]NAME` through the management cluster that the kubeconfig names")
	flags.StringVar(&a.reach.JumpHost, "jump-host", "", "Reach the API server over SSH through `[USER@]HOST[:PORT]`")
	flags.StringVar(&a.reach.Proxy, "proxy", "", "Reach the API server through the proxy at `URL`")
}

// reachOf lays the flags over the file. A flag that names a cluster decides how it is reached.
func (a *app) reachOf(c *config.Config) (config.EKS, error) {
	reach, flags := c.EKS, a.reach
	reach.Cluster, reach.Region, reach.Profile = cmp.Or(flags.Cluster, reach.Cluster), cmp.Or(flags.Region, reach.Region), cmp.Or(flags.Profile, reach.Profile)
	if flags.Proxy != "" || flags.JumpHost != "" {
		reach.Proxy, reach.JumpHost = flags.Proxy, flags.JumpHost
	}
	switch {
	case reach.New != nil && reach.Cluster != c.EKS.Cluster:
		return reach, fmt.Errorf("--eks-cluster names %s, and the configuration creates %s", reach.Cluster, c.EKS.Cluster)
	case reach.New != nil && (*a.connection.Context != "" || *a.connection.APIServer != ""):
		return reach, errors.New("a cluster that dormer creates or deletes on EKS is found by its name in an AWS account; use --profile and --region in place of --context or --server")
	case reach.New != nil:
		// A kubeconfig is where such a cluster's entry goes, and may name any other.
		reach.Connect = config.ConnectByAWS
	case *a.connection.KubeConfig != "" || *a.connection.Context != "" || *a.connection.APIServer != "":
		reach.Connect = ""
	case flags.Cluster != "":
		reach.Connect = config.ConnectByAWS
	}
	if problem := config.ProxyProblem(reach.Proxy); reach.Proxy != "" && problem != "" {
		return reach, errors.New("--proxy: " + problem)
	}
	return reach, nil
}

// connect refuses a cluster other than the configuration's, so that no command has to remember to.
func (a *app) connect(ctx context.Context, c *config.Config) (*session, error) {
	s, err := a.connectToAny(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := s.identify(ctx); err != nil {
		return nil, err
	}
	if a.unidentified != nil && !a.deletesCluster {
		a.errOut.Line("Warning: " + a.unidentified.Error() + ".")
	}
	return s, nil
}

// connectToAny does not look at cluster.id. It is for status, which is documented to show any cluster.
func (a *app) connectToAny(ctx context.Context, c *config.Config) (*session, error) {
	reach, err := a.reachOf(c)
	if err := errors.Join(err, nameAzureCluster(c, "--azure-cluster", a.azureCluster)); err != nil {
		return nil, err
	}
	s := &session{app: a, config: c, account: &eks.Account{Settings: reach, Kubeconfig: *a.connection.KubeConfig}}
	switch err := s.dial(ctx); {
	case err != nil && reach.New != nil:
		// Creating and deleting the cluster need no more, so the commands that do decide.
		s.unreached = err
	case err != nil:
		return nil, s.withHowToManage(err)
	case c.Azure.Cluster != "":
		return s, s.reachAzure(ctx)
	}
	return s, nil
}

// dial makes the client. It does not contact the API server.
func (s *session) dial(ctx context.Context) error {
	settings, err := s.restConfig(ctx)
	if err == nil {
		err = s.route(settings)
	}
	if err == nil {
		s.client, err = cluster.NewClient(settings)
	}
	return err
}

func (s *session) restConfig(ctx context.Context) (*rest.Config, error) {
	if s.account.Settings.Connect == config.ConnectByAWS {
		return s.account.RESTConfig(ctx)
	}
	settings, err := s.connection.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// With no kubeconfig, the library falls back to a port that no cluster has served in years.
	if settings.Host == "http://localhost:8080" && *s.connection.APIServer == "" {
		if s.account.Settings.Cluster != "" {
			return s.account.RESTConfig(ctx)
		}
		return nil, errors.New("no cluster is configured; set KUBECONFIG, or pass --kubeconfig or --context, as for kubectl, or --eks-cluster")
	}
	name := *s.connection.ClusterName
	if raw, err := s.connection.ToRawKubeConfigLoader().RawConfig(); err == nil && name == "" {
		if current := raw.Contexts[cmp.Or(*s.connection.Context, raw.CurrentContext)]; current != nil {
			name = current.Cluster
		}
	}
	s.account.Learn(name, settings)
	return settings, nil
}

// route sends the API server's traffic, and no other, through a proxy or a jump host.
func (s *session) route(settings *rest.Config) error {
	reach := s.account.Settings
	if reach.Proxy != "" {
		proxy, _ := url.Parse(reach.Proxy)
		settings.Proxy = http.ProxyURL(proxy)
	} else if reach.JumpHost != "" && settings.Proxy == nil {
		// A proxy of the environment is for this machine's own way out.
		settings.Proxy = http.ProxyURL(nil)
	}
	if reach.JumpHost != "" {
		tunnel, err := host.NewTunnel(reach.JumpHost, s.config.SSH)
		if err != nil {
			return fmt.Errorf("jump host: %w", err)
		}
		settings.Dial = tunnel.DialContext
	} else if reach.Cluster != "" {
		settings.Dial = s.account.Dial(settings.Host)
	}
	return nil
}

// open loads the configuration and connects.
func (a *app) open(ctx context.Context, load func() (*config.Config, error)) (*session, error) {
	s, err := a.openToPlan(ctx, load)
	if err != nil {
		return nil, err
	}
	return s, s.unreached
}

// openToPlan also takes a cluster that is not there yet.
func (a *app) openToPlan(ctx context.Context, load func() (*config.Config, error)) (*session, error) {
	c, err := a.load(ctx, load)
	if err != nil {
		return nil, err
	}
	return a.connect(ctx, c)
}

// load gives a ClusterConfig that is refused at first a second try.
func (a *app) load(ctx context.Context, load func() (*config.Config, error)) (*config.Config, error) {
	c, err := load()
	if err == nil {
		return c, nil
	}
	if err := a.retranslate(ctx, err); err != nil {
		return nil, err
	}
	return load()
}

// cloud reads what only a cluster's cloud shows.
func (s *session) cloud(ctx context.Context, seen *snapshot.Snapshot) (json.RawMessage, []string) {
	if !seen.IsEKS() {
		return nil, nil
	}
	return s.account.Examine(ctx, s.client, seen)
}
