// Package capi simulates a management cluster: Cluster API, its providers for kubeadm, Azure
// and Helm, their webhooks, and the VMs that they create. The API servers and the schemas are real.
// With Options.Real, so are Cluster API's core and its bootstrap provider.
package capi

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"text/template"
	"time"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

//go:embed files
var files embed.FS

// The lab's cluster and its Azure account.
const (
	Namespace    = "fleet"
	ClusterName  = "myazurecluster"
	Subscription = "11111111-1111-1111-1111-111111111111"
	Tenant       = "22222222-2222-2222-2222-222222222222"
	ClientID     = "33333333-3333-3333-3333-333333333333"
	Identity     = "/subscriptions/" + Subscription +
		"/resourceGroups/identities/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes"
	// LoginSecret is the Secret that contains Password, the service principal's client secret.
	LoginSecret = "azure-login"
	Password    = "Lab8Q~not-a-real-client-secret"
)

// Options configure the management cluster. The zero value has Cluster API 1.14, and a cluster with the layout that DKP creates.
type Options struct {
	// Old is Cluster API 1.10, which serves v1beta1, with reference images from before the native kubelet service.
	Old bool
	// Real runs Cluster API 1.14 itself, built from the module in the folder manager. It cannot be combined with Old.
	Real bool
	// SelfManaged makes the workload cluster its own management cluster.
	SelfManaged bool
	// Empty starts without a Cluster object.
	Empty bool
	// Topology creates the cluster from a ClusterClass, which has no Windows worker class.
	Topology bool
	// LinuxNodeManager leaves cloud-node-manager-windows out.
	LinuxNodeManager bool
}

// Site is the parts of the lab that the machines use.
// Its control plane becomes the workload cluster's, and is not published until a Cluster is created.
type Site struct {
	winhost.Site
	Tigera *tigera.Operator
}

// Cloud is the running simulation.
type Cloud struct {
	// Management is the site's own control plane if the cluster manages itself.
	Management *controlplane.ControlPlane
	// SSHKey is the public key of the Linux pool.
	SSHKey string

	options Options
	api     api
	site    Site
	dir     string
	life    context.Context
	running sync.WaitGroup

	// mutex is held during each round of the controllers.
	mutex    sync.Mutex
	machines []*machine
	// These count the Machines, VMs and copies of a topology's templates that have been created so far.
	machineCount, vmCount, copyCount int
	bootstrapped                     bool
	// lastWritten has the content of the last write for each key of once.
	lastWritten map[string]string
	lastErr     error
}

// Start runs the simulation until life ends. Without Options.Empty, it returns once the cluster's Machines have their nodes.
func Start(ctx, life context.Context, dir string, site Site, options Options) (c *Cloud, err error) {
	c = &Cloud{Management: site.ControlPlane, options: options, site: site, dir: dir, life: life, lastWritten: map[string]string{}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return c, err
	}
	c.SSHKey, err = winhost.WriteKey(filepath.Join(dir, "key"))
	if err != nil {
		return c, err
	}
	c.SSHKey = strings.TrimSpace(c.SSHKey)
	if err := c.startManagement(ctx); err != nil {
		return c, err
	}
	c.running.Go(func() {
		for tools.Sleep(life, 250*time.Millisecond) == nil {
			c.mutex.Lock()
			c.lastErr = c.reconcile(life)
			c.mutex.Unlock()
		}
	})
	if options.Empty {
		return c, nil
	}
	return c, c.createCluster(ctx)
}

func (c *Cloud) startManagement(ctx context.Context) (err error) {
	if !c.options.SelfManaged {
		// The real Cluster API depends on the garbage collector, so it needs the controller manager.
		options := controlplane.Options{Release: tools.Newest, NoControllers: !c.options.Real}
		c.Management, err = controlplane.Start(ctx, filepath.Join(c.dir, "management"), options)
		if err != nil {
			return err
		}
	}
	c.api = api{c.Management.Client, map[bool]string{true: "v1beta1", false: "v1beta2"}[c.options.Old]}
	install := c.api.install
	if c.options.Real {
		install = c.startManager
	}
	if err := c.apply(ctx, c.Management, "management.yaml"); err != nil {
		return err
	}
	if err := install(ctx); err != nil {
		return err
	}
	return c.serveWebhooks(ctx)
}

// Close waits for everything to stop. Call it after life has ended.
func (c *Cloud) Close() {
	c.running.Wait()
	if c.Management != nil && !c.options.SelfManaged {
		c.Management.Stop()
	}
}

func (c *Cloud) createCluster(ctx context.Context) error {
	if c.options.Real && c.options.Topology {
		err := c.createClass(ctx)
		if err != nil {
			return err
		}
	}
	if err := c.apply(ctx, c.Management, "cluster.yaml"); err != nil {
		return err
	}
	if err := c.until(ctx, func() bool { return c.bootstrapped }); err != nil {
		return err
	}
	// These are the add-ons that DKP's ClusterResourceSets would apply.
	plane := c.site.ControlPlane
	err := errors.Join(
		c.apply(ctx, plane, "cloud-provider.yaml"),
		c.apply(ctx, plane, "node-feature-discovery.yaml"),
		c.site.Tigera.Install(ctx, tigera.Options{Values: tigera.ForWindows}))
	if err != nil {
		return err
	}
	return c.until(ctx, func() bool {
		return len(c.machines) == 3 && c.machines[0].ready && c.machines[1].ready && c.machines[2].ready
	})
}

func (c *Cloud) until(ctx context.Context, done func() bool) error {
	var lastErr error
	err := tools.Until(ctx, func() bool {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		lastErr = c.lastErr
		return done()
	})
	if err != nil {
		return fmt.Errorf("waiting for Cluster API: %w%s", errors.Join(err, lastErr), c.managerErrors())
	}
	return nil
}

// manifest is the data for the templates in the folder files.
type manifest struct {
	Options
	API, Namespace, Name, Kubernetes, Endpoint    string
	Subscription, Tenant, ClientID, Identity      string
	LoginSecret, Password, SSHKey, Pods, Services string
}

// Ref writes a reference to an object of a group under cluster.x-k8s.io.
func (m manifest) Ref(group, kind, name string) string {
	if version := map[bool]string{true: "v1beta1", false: m.API}[group == "infrastructure"]; m.Old {
		return fmt.Sprintf("{apiVersion: %s.%s/%s, kind: %s, name: %s}", group, coreGroup, version, kind, name)
	}
	return fmt.Sprintf("{apiGroup: %s.%s, kind: %s, name: %s}", group, coreGroup, kind, name)
}

// Arg writes kubeadm's extraArgs with one flag, in the form that this version of Cluster API uses.
func (m manifest) Arg(name, value string) string {
	if m.Old {
		return fmt.Sprintf("{%s: %s}", name, value)
	}
	return fmt.Sprintf("[{name: %s, value: %s}]", name, value)
}

func (c *Cloud) render(name string) (string, error) {
	values := manifest{
		Options: c.options, API: c.api.version, Namespace: Namespace, Name: ClusterName,
		Kubernetes: c.site.ControlPlane.Version, Endpoint: c.site.ControlPlane.Endpoint,
		Subscription: Subscription, Tenant: Tenant, ClientID: ClientID,
		Identity: Identity, LoginSecret: LoginSecret, Password: Password, SSHKey: c.SSHKey,
		Pods: controlplane.PodCIDR, Services: controlplane.ServiceCIDR,
	}
	// The files contain Jinja expressions too, so the Go template needs other delimiters.
	parsed, err := template.New(name).Delims("<<", ">>").ParseFS(files, "files/"+name)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, values)
	return text.String(), err
}

func (c *Cloud) apply(ctx context.Context, plane *controlplane.ControlPlane, name string) error {
	text, err := c.render(name)
	if err == nil {
		_, err = plane.Kubectl(ctx, text, "apply", "-f", "-")
	}
	return err
}

// AddWindowsClass gives the ClusterClass the worker class "windows", whose nodes have the taint os=windows:NoSchedule.
func (c *Cloud) AddWindowsClass(ctx context.Context) error {
	return c.apply(ctx, c.Management, "windows-class.yaml")
}
