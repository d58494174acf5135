// Package lab runs a kubeadm cluster with Windows hosts, an EKS cluster with its AWS account, or a Cluster API cluster
// on Azure. Everything runs on one Linux machine, and uses only loopback addresses.
// docs/testing.md says what is real in it and what is simulated.
package lab

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

//go:embed charts
var charts embed.FS

// Flannel is how the cluster got its pod network.
type Flannel int

// The ways to install Flannel, or no pod network at all.
const (
	FlannelByManifest Flannel = iota
	FlannelByHelm
	NoNetwork
)

// Options configure a lab. The zero value is Kubernetes 1.34 with a control plane node, one worker and no host.
type Options struct {
	Release      string
	ExtraWorkers int
	Hosts        int
	Flannel      Flannel
	// Calico puts the Tigera operator in place of Flannel.
	Calico *tigera.Options
	// NoAnonymous turns anonymous requests off, so that cluster-info is not public.
	NoAnonymous bool
	// EKS starts an EKS cluster. All other options but Release are then ignored.
	EKS *aws.Options
	// Azure starts a Cluster API cluster with Calico. All other options but Release are then ignored.
	Azure *capi.Options
}

// Lab is a running lab.
type Lab struct {
	*controlplane.ControlPlane
	Dir      string
	Network  *sim.Network
	Registry *sim.Registry
	Mirror   *Mirror
	Internet *sim.Internet
	// Linux lists the Linux kubelets. The first is on the control plane node.
	Linux []*sim.Kubelet
	// Hosts are named win-1, win-2 and so on, in the SSH configuration too.
	Hosts []*winhost.Host
	// AWS is the account of an EKS cluster, which has no Mirror and no Hosts.
	AWS *aws.Cloud
	// Azure is the management cluster and the VMs of a Cluster API cluster, which has no Linux and no Hosts.
	Azure *capi.Cloud
	// Tigera is nil without Options.Calico.
	Tigera *tigera.Operator

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// startLimit is generous, because a start takes about ten seconds, but a hundred times that on an overloaded machine.
const startLimit = 20 * time.Minute

// Start returns a lab whose Linux side is up.
func Start(ctx context.Context, options Options) (*Lab, error) {
	release := cmp.Or(options.Release, tools.Newest)
	if err := tools.Require(tools.Common, tools.Newest, release); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "dormer-lab-")
	if err != nil {
		return nil, err
	}
	internet, err := sim.StartInternet()
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	l := &Lab{Dir: dir, Internet: internet, Registry: &sim.Registry{Internet: internet}}
	l.life, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if options.EKS != nil {
		err = l.startEKS(ctx, release, *options.EKS)
	} else {
		err = l.startKubeadm(ctx, release, options)
	}
	err = errors.Join(err, os.WriteFile(l.Path(publicCAFile), internet.PublicCA, 0o600),
		os.WriteFile(l.Path(CompanyCAFile), internet.CompanyCA, 0o600))
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// startKubeadm starts a cluster that kubeadm configures, either directly or through Cluster API.
func (l *Lab) startKubeadm(ctx context.Context, release string, options Options) (err error) {
	settings := controlplane.Options{Release: release, NoAnonymous: options.NoAnonymous}
	l.ControlPlane, err = controlplane.Start(ctx, l.Path("control-plane"), settings)
	if err != nil {
		return err
	}
	l.Network = sim.NewNetwork(l.Client, controlplane.Domain)
	if options.Azure != nil {
		return l.startAzure(ctx, *options.Azure)
	}
	return errors.Join(l.startHosts(ctx, options.Hosts), l.startLinux(ctx, options))
}

// Close ends every process of the lab and deletes its folder.
func (l *Lab) Close() error {
	l.stop()
	l.running.Wait()
	for _, host := range l.Hosts {
		host.Wait()
	}
	if l.AWS != nil {
		l.AWS.Close()
	}
	if l.Mirror != nil {
		l.Mirror.Stop()
	}
	l.Internet.Close()
	if l.ControlPlane != nil {
		l.Stop()
	}
	return os.RemoveAll(l.Dir)
}

// Path is a file in the lab's folder.
func (l *Lab) Path(name string) string { return filepath.Join(l.Dir, name) }

// The CA certificates of the simulated internet, in the lab's folder.
const (
	publicCAFile  = "public-ca.pem"
	CompanyCAFile = "company-ca.pem"
)

// Env returns the environment variables that send dormer's requests to the simulated internet, and never to the real one.
func (l *Lab) Env() []string {
	// Without a lab, the proxy is a port that nothing listens on.
	proxy, roots := "http://127.0.0.1:1", os.DevNull
	if l != nil && l.Internet != nil {
		proxy, roots = l.Internet.Proxy(), l.Path(publicCAFile)
	}
	return []string{"HTTPS_PROXY=" + proxy, "HTTP_PROXY=" + proxy, "SSL_CERT_FILE=" + roots, "SSL_CERT_DIR=" + os.DevNull}
}

// Settings is the part of dormer.yaml that names the lab's SSH configuration and mirror.
func (l *Lab) Settings() string {
	if l.Mirror == nil {
		return ""
	}
	return l.SSHSettings() + l.Mirror.settings
}

// SSHSettings is like Settings, without the mirror.
func (l *Lab) SSHSettings() string { return "ssh:\n  configFile: " + l.Path("ssh_config") + "\n" }

func (l *Lab) startLinux(ctx context.Context, options Options) error {
	for i := range 2 + options.ExtraWorkers {
		node := sim.NewNode(fmt.Sprintf("linux-%d", i), corev1.Linux, corev1.NodeSystemInfo{KubeletVersion: l.Version})
		if i == 0 {
			const role = "node-role.kubernetes.io/control-plane"
			node = sim.NewNode("control-plane", corev1.Linux, node.Status.NodeInfo)
			node.Labels[role] = ""
			node.Spec.Taints = []corev1.Taint{{Key: role, Effect: corev1.TaintEffectNoSchedule}}
		}
		machine := l.Network.Attach(corev1.Linux, fmt.Sprintf("127.0.1.%d", 10+i), func(sim.Port) bool { return true })
		kubelet := &sim.Kubelet{
			Config: l.Config, Node: node, Machine: machine, Registry: l.Registry,
			Runtime: &sim.Linux{Machine: machine, Nameserver: controlplane.DNSAddress},
		}
		l.Linux = append(l.Linux, kubelet)
		l.running.Go(func() {
			if err := kubelet.Run(l.life); err != nil && l.life.Err() == nil {
				fmt.Fprintln(os.Stderr, "lab:", err)
			}
		})
	}
	if err := errors.Join(os.CopyFS(l.Dir, charts), l.Bootstrap(ctx, l.Linux[0].Node.Name)); err != nil {
		return err
	}
	if options.Calico != nil {
		return l.startCalico(ctx, *options.Calico)
	}
	if options.Flannel == NoNetwork {
		return l.awaitNodes(ctx, func(node corev1.Node) bool { return node.Spec.PodCIDR == "" })
	}
	if err := l.installFlannel(ctx, options.Flannel); err != nil {
		return err
	}
	return l.AwaitLinux(ctx)
}

// AwaitLinux waits until the pod network is running and pods can be scheduled on the nodes.
func (l *Lab) AwaitLinux(ctx context.Context) error {
	// The node controller removes its taints shortly after a node is Ready.
	return errors.Join(l.awaitNodes(ctx, func(node corev1.Node) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady })
	}), l.AwaitWorkloads(ctx))
}

// awaitNodes waits until the Linux nodes have registered, and isPending is false for all of them.
func (l *Lab) awaitNodes(ctx context.Context, isPending func(corev1.Node) bool) error {
	return tools.Until(ctx, func() bool {
		nodes, err := l.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		return err == nil && len(nodes.Items) >= len(l.Linux) && !slices.ContainsFunc(nodes.Items, isPending)
	})
}

func (l *Lab) installFlannel(ctx context.Context, how Flannel) error {
	const namespace = "apiVersion: v1\nkind: Namespace\n" +
		"metadata: {name: kube-flannel, labels: {pod-security.kubernetes.io/enforce: privileged}}\n"
	args := []string{"flannel", l.Path("charts/flannel"), "--namespace=kube-flannel", "--set=podCidr=" + controlplane.PodCIDR}
	if _, err := l.Kubectl(ctx, namespace, "create", "-f", "-"); err != nil {
		return err
	}
	if how == FlannelByHelm {
		_, err := l.Helm(ctx, append([]string{"install"}, args...)...)
		return err
	}
	manifest, err := l.Helm(ctx, append([]string{"template"}, args...)...)
	if err == nil {
		_, err = l.Kubectl(ctx, manifest, "apply", "-f", "-")
	}
	return err
}

// AwaitWorkloads waits until every DaemonSet and Deployment has all its pods ready.
func (l *Lab) AwaitWorkloads(ctx context.Context) error {
	var pending string
	err := tools.Until(ctx, func() bool {
		pending = "the API server"
		sets, err := l.Client.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
		deployments, failed := l.Client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
		if err != nil || failed != nil {
			return false
		}
		pending = ""
		for _, set := range sets.Items {
			s := set.Status
			if s.ObservedGeneration < set.Generation || min(s.NumberAvailable, s.UpdatedNumberScheduled) < s.DesiredNumberScheduled {
				pending = set.Name
			}
		}
		for _, deployment := range deployments.Items {
			if deployment.Status.ReadyReplicas != *deployment.Spec.Replicas {
				pending = deployment.Name
			}
		}
		return pending == ""
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", pending, err)
	}
	return nil
}

func (l *Lab) startHosts(ctx context.Context, count int) error {
	standin, err := tools.Build(ctx, "lab/cmd/standin", l.Dir)
	if err != nil {
		return err
	}
	l.Mirror = startMirror(standin)
	l.Internet.ServeDownloads(http.HandlerFunc(l.Mirror.serveUpstream))
	if _, err := winhost.WriteKey(l.Path("id_ed25519")); err != nil {
		return err
	}
	site := winhost.Site{
		ControlPlane: l.ControlPlane, Network: l.Network, Registry: l.Registry, Standin: standin, AuthorizedKeys: l.Path("id_ed25519.pub"),
	}
	var config string
	for i := 1; i <= count; i++ {
		name := fmt.Sprintf("win-%d", i)
		host, err := winhost.Start(l.life, site, l.Path(name), name, fmt.Sprintf("127.0.2.%d", 20+i))
		if err != nil {
			return err
		}
		l.Hosts = append(l.Hosts, host)
		ip, port, _ := net.SplitHostPort(host.Address)
		config += fmt.Sprintf("Host %s %s\n  HostName %[2]s\n  Port %s\n", name, ip, port)
	}
	config += fmt.Sprintf("Host *\n  User %s\n  IdentityFile %s\n  UserKnownHostsFile %s\n",
		winhost.User(), l.Path("id_ed25519"), l.Path("known_hosts"))
	return errors.Join(os.WriteFile(l.Path("ssh_config"), []byte(config), 0o600), l.TrustHosts())
}

// TrustHosts writes known_hosts with the hosts' keys as they are now.
func (l *Lab) TrustHosts() error {
	var known string
	for _, host := range l.Hosts {
		key, err := os.ReadFile(host.HostKeyFile() + ".pub")
		if err != nil {
			return err
		}
		known += knownhosts.Normalize(host.Address) + " " + string(key)
	}
	return os.WriteFile(l.Path("known_hosts"), []byte(known), 0o600)
}

// AddDaemonSet adds a Linux DaemonSet that tolerates every taint, as many agents do.
func (l *Lab) AddDaemonSet(ctx context.Context, namespace, name string) error {
	_, err := l.Kubectl(ctx, fmt.Sprintf(`apiVersion: apps/v1
kind: DaemonSet
metadata: {name: %s, namespace: %s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: agent, image: registry.example.com/%[1]s:1.0}]
`, name, namespace), "apply", "-f", "-")
	return errors.Join(err, l.AwaitWorkloads(ctx))
}
