// Package aws simulates an AWS account with at most one EKS cluster. A front end to moto adds what moto lacks,
// corrects it where it differs from AWS, and joins instances to the lab's control plane.
// It rejects the requests that AWS is known to reject.
package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

const (
	// Domain is the cluster's DNS domain.
	Domain = "cluster.local"
	// ECR is the host of the account's registry in the default region. Nothing ever connects to it.
	ECR = accountID + ".dkr.ecr." + defaultRegion + ".amazonaws.com"
)

const (
	// accountID is the account ID that moto uses.
	accountID     = "123456789012"
	defaultRegion = "eu-west-1"
	prebuiltName  = "lab"
	versionSuffix = "-eks-1ab2c3d"

	productKey, testKey, secretKey = "LABPRODUCT", "LABTEST", "lab-dummy-secret"

	// transitionTime replaces the minutes that AWS takes to finish a change.
	transitionTime = time.Second
)

// AuthMode is the cluster's authentication mode.
type AuthMode string

// The authentication modes of EKS.
const (
	ConfigMap       AuthMode = "CONFIG_MAP"
	APIAndConfigMap AuthMode = "API_AND_CONFIG_MAP"
	API             AuthMode = "API"
)

// Options configure the cluster. Windows support is always disabled at the start.
type Options struct {
	// Empty gives an account with no cluster, no role and only the default VPC. All other options but Region are then ignored.
	Empty bool
	// Region is eu-west-1 when empty.
	Region string
	// AuthMode is APIAndConfigMap when empty.
	AuthMode AuthMode
	// NoAddon installs the VPC CNI from its plain manifest.
	NoAddon bool
	// Private leaves the VPC with no route out and only the s3 and ecr.api
	// endpoints, and the API server with only a private endpoint.
	Private bool
	// IPv6 makes DescribeCluster report an IPv6 cluster, which no Windows node can join.
	IPv6 bool
	// LegacyController installs the old in-cluster controller.
	LegacyController bool
	// OwnNodeGroup adds "theirs", a managed Windows group of one tainted node.
	OwnNodeGroup bool
}

// Site is the parts of the lab that the account's nodes use.
type Site struct {
	*controlplane.ControlPlane
	Network  *sim.Network
	Registry *sim.Registry
}

// Cloud is a running account.
type Cloud struct {
	Region string
	// ECR is the host of the account's registry.
	ECR string
	// BastionCIDR contains the jump host and the proxy. The user has routed it to the VPC.
	BastionCIDR string

	// ClusterName, ARN, Endpoint and VPC are set by CreateCluster in an Empty account.
	ClusterName, ARN string
	// Endpoint is the API server's URL, as DescribeCluster gives it.
	Endpoint string
	VPC      VPC

	options  Options
	dir      string
	site     Site
	life     context.Context
	stop     context.CancelCauseFunc
	running  sync.WaitGroup
	moto     *moto
	built    chan error
	front    *httptest.Server
	webhooks *httptest.Server
	proxy    *httptest.Server
	jumpHost JumpHost
	created  time.Time
	// snapshot is read without the mutex, by the simulated network.
	snapshot atomic.Pointer[account]
	// serving is the cluster while its API server answers. It is read without the mutex too.
	serving       atomic.Pointer[cluster]
	bastionGroups atomic.Pointer[[]string]
	// instanceAt maps a simulated machine's IP address to its instance ID.
	instanceAt sync.Map

	// mutex guards the fields below. It also serializes calls to moto, which is not thread-safe.
	mutex      sync.Mutex
	calls      []Call
	faults     Faults
	onCall     func(context.Context, Call, When)
	iamDelays  map[string]int
	pages      []*element
	images     []*image
	types      map[string]instanceType
	templates  map[string]launch
	groups     map[string]*scalingGroup
	nodegroups map[string]*nodegroup
	entries    map[string]*accessEntry
	cluster    *cluster
	addons     map[string]*addon
	// installed holds the add-ons whose workloads are in the cluster, managed or not.
	installed map[string]bool
	nats      map[string]*natGateway
	balancers map[string]*balancer
	updates   map[string]*update
	boots     map[string]*boot
	machines  map[string]*machine
	// descriptions are those of security group rules, by id.
	descriptions map[string]string
	// keys lists the KMS keys. otherBalancers has the tags of each load balancer that does not belong to a Service.
	keys           []string
	otherBalancers map[string]map[string]string
	// logGroups maps each log group to its retention in days, or to 0.
	logGroups map[string]int
	// serial counts the IDs generated so far, and nodes counts the kubelets started so far.
	serial, nodes int
}

// Start returns at once, so that moto and the control plane start in parallel. Call Host next.
func Start(ctx context.Context, dir string, options Options) (*Cloud, error) {
	if err := errors.Join(tools.Require(tools.AWS), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	options.AuthMode = cmp.Or(options.AuthMode, APIAndConfigMap)
	options.Region = cmp.Or(options.Region, defaultRegion)
	c := &Cloud{
		Region: options.Region, BastionCIDR: bastionCIDR.String(), options: options, dir: dir, built: make(chan error, 1), created: time.Now(),
		iamDelays: map[string]int{}, types: map[string]instanceType{}, templates: map[string]launch{}, groups: map[string]*scalingGroup{},
		nodegroups: map[string]*nodegroup{}, entries: map[string]*accessEntry{}, updates: map[string]*update{},
		boots: map[string]*boot{}, machines: map[string]*machine{}, descriptions: map[string]string{},
		addons: map[string]*addon{}, installed: map[string]bool{}, nats: map[string]*natGateway{}, balancers: map[string]*balancer{},
		otherBalancers: map[string]map[string]string{}, logGroups: map[string]int{},
	}
	c.ECR = c.registryOf(accountID)
	if !options.Empty {
		c.setClusterName(prebuiltName)
	}
	c.PlaceBastion()
	c.life, c.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	c.snapshot.Store(&account{})
	c.PublishImages()
	c.front = httptest.NewServer(c.routes())
	c.webhooks = httptest.NewTLSServer(c.admission())
	c.proxy = httptest.NewServer(c.connectProxy())
	c.running.Go(func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		err := c.startMoto()
		if err == nil {
			err = c.buildAccount()
		}
		c.built <- err
	})
	return c, nil
}

// Hosting returns the settings with which the control plane must be started.
func (c *Cloud) Hosting() *controlplane.Hosted {
	return &controlplane.Hosted{Context: cmp.Or(c.ARN, "control-plane"), VersionSuffix: versionSuffix, TokenWebhook: c.front.URL + tokenPath}
}

// Host makes the control plane the account's cluster, and returns the Linux kubelets once every node has registered.
func (c *Cloud) Host(ctx context.Context, site Site) ([]*sim.Kubelet, error) {
	select {
	case err := <-c.built:
		if err != nil {
			return nil, err
		}
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for moto: %w", ctx.Err())
	}
	c.site = site
	site.Network.Routes = c.allowsTraffic
	err := c.startJumpHost()
	if err == nil && !c.options.Empty {
		err = c.locked(func() error { return c.installPrebuiltCluster(ctx) })
	}
	if err != nil {
		return nil, err
	}
	c.running.Go(c.runControllers)
	if c.options.Empty {
		return nil, nil
	}
	var linux []*sim.Kubelet
	if err := tools.Until(ctx, func() bool {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		linux = nil
		for _, m := range sorted(c.machines) {
			if m.registered && m.image.year == 0 {
				linux = append(linux, m.kubelet)
			}
		}
		return len(linux) == linuxNodes && !slices.ContainsFunc(sorted(c.nodegroups), func(g *nodegroup) bool { return g.Status == creating })
	}); err != nil {
		return nil, fmt.Errorf("waiting for the nodes (%v): %w", c.JoinErrors(), err)
	}
	return linux, nil
}

// Close ends moto, the nodes and the servers.
func (c *Cloud) Close() {
	c.stop(nil)
	for _, server := range []*httptest.Server{c.front, c.webhooks, c.proxy} {
		server.Close()
	}
	c.running.Wait()
}

// Env returns the environment variables that point dormer to this account and to no other.
func (c *Cloud) Env() []string { return c.env(productKey) }

// TestEnv is like Env, for a test's own programs. Their calls are not recorded, and faults do not apply to them.
func (c *Cloud) TestEnv() []string { return c.env(testKey) }

func (c *Cloud) env(key string) []string {
	nowhere := filepath.Join(c.dir, "no-such-file")
	return []string{
		"AWS_ACCESS_KEY_ID=" + key, "AWS_SECRET_ACCESS_KEY=" + secretKey, "AWS_REGION=" + c.Region, "AWS_ENDPOINT_URL=" + c.front.URL,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + nowhere, "AWS_SHARED_CREDENTIALS_FILE=" + nowhere,
	}
}

// Config returns an SDK configuration for a test's own calls. They are not recorded, and faults do not apply to them.
func (c *Cloud) Config() sdk.Config {
	return sdk.Config{Region: c.Region, BaseEndpoint: &c.front.URL,
		Credentials: sdk.CredentialsProviderFunc(func(context.Context) (sdk.Credentials, error) {
			return sdk.Credentials{AccessKeyID: testKey, SecretAccessKey: secretKey}, nil
		})}
}

// locked does work under the mutex, with an up-to-date view of moto.
func (c *Cloud) locked(work func() error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := c.refresh(); err != nil {
		return err
	}
	return work()
}

// runControllers does the background work of AWS. Whatever fails is retried in the next round.
func (c *Cloud) runControllers() {
	var output string
	for ; c.life.Err() == nil; _ = tools.Sleep(c.life, 150*time.Millisecond) {
		err := c.locked(func() error {
			return errors.Join(c.reconcileNATs(), c.reconcileCluster(), c.reconcileAddons(), c.reconcileBalancers(),
				c.reconcileScalingGroups(), c.refresh(), c.reconcileMachines(), c.reconcileNodegroups())
		})
		err = errors.Join(err, c.reconcileAddresses())
		if err != nil && err.Error() != output && c.life.Err() == nil {
			output = err.Error()
			fmt.Fprintln(os.Stderr, "lab: aws:", output)
		}
	}
}

// newID returns an ID in the form of the UUIDs that AWS generates.
func (c *Cloud) newID() string {
	c.serial++
	return fmt.Sprintf("%08x-1ab0-4000-8000-000000000000", c.serial)
}
