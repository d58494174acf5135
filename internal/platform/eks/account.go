package eks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"k8s.io/client-go/rest"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// account is the AWS account of a cluster. It connects on first use.
type account struct {
	// settings has the cluster's name, region and profile, as far as they are known.
	settings config.EKS

	mutex sync.Mutex
	api   *awsapi.Client
}

// These match the names that the AWS CLI and eksctl give a cluster in a kubeconfig, and the host name of an EKS endpoint.
var (
	namedByARN    = regexp.MustCompile(`^arn:[a-z-]+:eks:(?P<region>[a-z0-9-]+):\d+:cluster/(?P<name>[\w-]+)$`)
	namedByEksctl = regexp.MustCompile(`^(?P<name>[\w-]+)\.(?P<region>[a-z0-9-]+)\.eksctl\.io$`)
	endpointHost  = regexp.MustCompile(`\.(?P<region>[a-z]+(?:-[a-z]+)+-\d+)\.(?:eks\.amazonaws\.com|api\.aws)`)
)

// learn fills in missing settings from a kubeconfig: from the cluster's name in it, its server and its credential plugin.
func (a *account) learn(name string, kubeconfig *rest.Config) {
	s := &a.settings
	plugin := kubeconfig.ExecProvider
	if plugin != nil && (slices.Contains(plugin.Args, "eks") || strings.Contains(plugin.Command, "aws-iam-authenticator")) {
		s.Cluster = cmp.Or(s.Cluster, argument(plugin.Args, "--cluster-name", "--cluster-id", "-i"))
		s.Region = cmp.Or(s.Region, argument(plugin.Args, "--region"))
		s.Profile = cmp.Or(s.Profile, argument(plugin.Args, "--profile"), variable(plugin.Env, "AWS_PROFILE"))
	}
	for pattern, text := range map[*regexp.Regexp]string{namedByARN: name, namedByEksctl: name, endpointHost: kubeconfig.Host} {
		if match := pattern.FindStringSubmatch(text); match != nil {
			s.Region = cmp.Or(s.Region, match[pattern.SubexpIndex("region")])
			if pattern != endpointHost {
				s.Cluster = cmp.Or(s.Cluster, match[pattern.SubexpIndex("name")])
			}
		}
	}
}

func argument(args []string, names ...string) string {
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); joined && slices.Contains(names, name) {
			return value
		}
		if slices.Contains(names, arg) && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

func variable(env []clientapi.ExecEnvVar, name string) string {
	return lists.First(env, func(v clientapi.ExecEnvVar) bool { return v.Name == name }).Value
}

func (a *account) connect(ctx context.Context) (_ *awsapi.Client, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.api == nil {
		a.api, err = awsapi.Connect(ctx, a.settings.Region, a.settings.Profile)
	}
	return a.api, err
}

func (a *account) describe(ctx context.Context) (inventory.Cluster, error) {
	api, err := a.connect(ctx)
	if err != nil {
		return inventory.Cluster{}, err
	}
	return inventory.DescribeCluster(ctx, api, a.settings.Cluster)
}

// restConfig connects to the cluster without a kubeconfig, as the identity of the AWS credentials.
func (a *account) restConfig(ctx context.Context) (*rest.Config, error) {
	c, err := a.describe(ctx)
	if err != nil {
		return nil, err
	}
	ca, err := c.DecodeCA()
	if err != nil {
		return nil, err
	}
	return &rest.Config{Host: c.Endpoint, TLSClientConfig: rest.TLSClientConfig{CAData: ca}, WrapTransport: a.api.SignFor(c.Name)}, nil
}

// dial connects directly. If the server cannot be reached, the error says whether its endpoint is private.
func (a *account) dial(server string) func(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}
	var once sync.Once
	var advice string
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := dialer.DialContext(ctx, network, address)
		if err == nil || !strings.HasPrefix(strings.ToLower(address), hostOf(server)) {
			return socket, err
		}
		once.Do(func() { advice = a.whyUnreachable(ctx) })
		return nil, fmt.Errorf("%w%s", err, advice)
	}
}

func hostOf(server string) string {
	if parsed, err := url.Parse(server); err == nil {
		return strings.ToLower(parsed.Host)
	}
	return server
}

func (a *account) whyUnreachable(ctx context.Context) string {
	const fix = "Run dormer on a bastion host inside the VPC, or connect through one with --jump-host USER@HOST or --proxy URL"
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	c, err := a.describe(ctx)
	switch {
	case err != nil:
		return "\nThe endpoint of an EKS cluster may be private. " + fix
	case !c.Public:
		return fmt.Sprintf("\nThe endpoint of %s is private: it answers only inside %s. %s. "+
			"The cluster's security group %s must allow TCP 443 from there", c.Name, c.VPC, fix, c.SecurityGroup)
	case len(c.PublicFrom) > 0 && !slices.Contains(c.PublicFrom, inventory.Anywhere):
		return fmt.Sprintf("\nThe endpoint of %s allows connections only from %s. %s", c.Name, words.List(c.PublicFrom), fix)
	}
	return ""
}

var rootCA = cluster.ConfigMaps.Named("kube-system", "kube-root-ca.crt")

// findCluster finds the EKS cluster that the client is connected to, so that the work in AWS and in Kubernetes concerns the same cluster.
// It returns a reader for that cluster.
func (a *account) findCluster(
	ctx context.Context, client *cluster.Client, seen *snapshot.Snapshot, settings config.EKS,
) (*inventory.Reader, error) {
	api, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{a.settings.Cluster}
	if a.settings.Cluster == "" {
		names, err = awsapi.All[string](ctx, api.EKS.ListClusters, &ekssdk.ListClustersInput{})
		if err != nil {
			return nil, awsapi.Explain(err)
		}
	}
	// The CA identifies the cluster even through a tunnel, where the address differs.
	ca := string(client.Config.CAData)
	if stored, _ := client.Get(ctx, rootCA); stored != nil {
		ca += inventory.DataOf(stored, "ca.crt")
	}
	var refused error
	for _, name := range names {
		c, err := inventory.DescribeCluster(ctx, api, name)
		if err != nil && a.settings.Cluster != "" {
			return nil, err
		}
		if _, answered := errors.AsType[*awsapi.Error](err); answered {
			refused = err
		}
		own, _ := c.DecodeCA()
		sameCA := len(own) > 0 && strings.Contains(ca, strings.TrimSpace(string(own)))
		if err == nil && (hostOf(c.Endpoint) == hostOf(seen.Server) || sameCA) {
			return inventory.NewReader(api, c, seen, settings), nil
		}
	}
	if a.settings.Cluster != "" {
		return nil, fmt.Errorf("the EKS cluster %s in %s is not the cluster at %s; check --context, --profile and eks.cluster",
			a.settings.Cluster, api.Region, seen.Server)
	}
	if refused != nil {
		return nil, fmt.Errorf("dormer cannot tell which EKS cluster in %s is the one at %s; name it in eks.cluster. %w",
			api.Region, seen.Server, refused)
	}
	return nil, fmt.Errorf("no EKS cluster of this AWS account in %s is the one at %s; "+
		"check --region and --profile, or name it in eks.cluster", api.Region, seen.Server)
}

// readForRules reads what the rules need from AWS, and lists the IAM actions that were denied.
// It does not fail: each rule reports why it was skipped.
func (a *account) readForRules(
	ctx context.Context, client *cluster.Client, seen *snapshot.Snapshot,
) (object json.RawMessage, denied []string) {
	reader, err := a.findCluster(ctx, client, seen, config.EKS{})
	if err != nil {
		return inventory.UnreadObject(err)
	}
	return reader.ReadForRules(ctx)
}
