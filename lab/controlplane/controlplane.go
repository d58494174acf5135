// Package controlplane runs a real etcd, API server, scheduler and controller
// manager on loopback, and has the real kubeadm configure the cluster.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/lab/tools"
)

// None of these is kubeadm's default, so that a test fails if dormer assumes a default.
const (
	ServiceCIDR = "10.112.0.0/16"
	PodCIDR     = "10.210.0.0/16"
	DNSAddress  = "10.112.0.10"
	Domain      = "lab.internal"
)

// PrivateAddress is in the API server's certificate, but the API server does not listen there.
const PrivateAddress = "127.0.3.1"

// frugalRuntime uses more memory and less parallelism to save CPU time. With more threads, these servers spend
// much of their time waking each other. Only the benchmark's largest cluster reaches the memory limit.
var frugalRuntime = []string{"GOGC=400", "GOMAXPROCS=1", "GOMEMLIMIT=6GiB"}

// ControlPlane is a running control plane.
type ControlPlane struct {
	// Release is the minor release, such as 1.34. Version is the full version.
	Release, Version string
	// Endpoint is the API server's host:port.
	Endpoint string
	CACert   []byte
	// Etcd is the URL of etcd.
	Etcd string
	// Client and Config authenticate as the user Lab, whose requests are not in the audit log.
	Client kubernetes.Interface
	Config *rest.Config

	dir     string
	hosted  *Hosted
	tokens  map[User]string
	stop    context.CancelCauseFunc
	running sync.WaitGroup

	life      context.Context
	processes map[string]process
}

// process is a running program. end stops it and waits until it has exited.
type process struct {
	args []string
	end  func()
}

// Options configure a control plane.
type Options struct {
	// Release is the minor release, such as 1.34.
	Release string
	// NoAnonymous turns anonymous requests off.
	NoAnonymous bool
	// NoControllers leaves out the scheduler and the controller manager, so that objects stay as they were written.
	NoControllers bool
	// Hosted is nil for a control plane that kubeadm will configure.
	Hosted *Hosted
}

// Start returns once the API server answers. The processes run until Stop.
func Start(ctx context.Context, dir string, options Options) (*ControlPlane, error) {
	life, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	c := &ControlPlane{Release: options.Release, dir: dir, hosted: options.Hosted, stop: stop, life: life, processes: map[string]process{}}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(life, func() { cancel(context.Cause(life)) })()
	err := c.start(ctx, life, options)
	if err == nil {
		err = c.grantRoles(ctx)
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// Stop ends the processes.
func (c *ControlPlane) Stop() {
	c.stop(nil)
	c.running.Wait()
}

func (c *ControlPlane) path(name string) string { return filepath.Join(c.dir, name) }

func (c *ControlPlane) start(ctx, life context.Context, options Options) error {
	ports, err := reservePorts(life, 3)
	if err != nil {
		return err
	}
	c.Endpoint = "127.0.0.1:" + ports[0]
	if err := errors.Join(os.MkdirAll(c.dir, 0o700), c.writeKeys(), c.writeUsers(),
		os.WriteFile(c.path("audit.yaml"), []byte(auditPolicy), 0o600)); err != nil {
		return err
	}
	hostedFlags, err := c.hostedFlags(ctx)
	if err != nil {
		return err
	}
	etcd, peer := "http://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
	c.Etcd = etcd
	c.run(life, tools.Common, "etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--heartbeat-interval=20", "--election-timeout=100",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	c.run(life, c.Release, "kube-apiserver", append(hostedFlags, "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--secure-port="+ports[0],
		"--advertise-address="+documentationAddress, "--endpoint-reconciler-type=none", "--service-cluster-ip-range="+ServiceCIDR,
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key", "--client-ca-file=ca.crt", "--token-auth-file=tokens.csv",
		"--service-account-issuer=https://kubernetes.default.svc."+Domain,
		"--service-account-key-file=ca.key", "--service-account-signing-key-file=ca.key",
		"--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction", "--enable-bootstrap-token-auth", "--allow-privileged",
		"--anonymous-auth="+strconv.FormatBool(!options.NoAnonymous),
		"--kubelet-preferred-address-types=InternalIP", "--enable-priority-and-fairness=false",
		"--audit-policy-file=audit.yaml", "--audit-log-path=audit.log")...)
	if err := c.awaitReady(ctx); err != nil {
		return err
	}
	version, err := c.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	c.Version = version.GitVersion
	if options.NoControllers {
		return nil
	}

	client := []string{
		"--kubeconfig=" + c.Kubeconfig(Lab), "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000",
	}
	c.run(life, c.Release, "kube-scheduler", client...)
	c.run(life, c.Release, "kube-controller-manager",
		append(client, "--controllers=*,bootstrapsigner,tokencleaner", "--node-monitor-period=1s",
			"--allocate-node-cidrs="+strconv.FormatBool(c.hosted == nil), "--cluster-cidr="+PodCIDR,
			"--service-cluster-ip-range="+ServiceCIDR, "--flex-volume-plugin-dir=flex",
			"--root-ca-file=ca.crt", "--cluster-signing-cert-file=ca.crt",
			"--cluster-signing-key-file=ca.key", "--service-account-private-key-file=ca.key")...)
	return c.publishEndpoint(ctx)
}

func (c *ControlPlane) awaitReady(ctx context.Context) error {
	if err := tools.Until(ctx, func() bool {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil
	}); err != nil {
		return fmt.Errorf("waiting for the API server: %w", err)
	}
	return nil
}

// run starts a program in the background. If it exits by itself, the whole control plane stops.
func (c *ControlPlane) run(ctx context.Context, set, name string, args ...string) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	c.processes[name] = process{args, func() { cancel(); <-ended }}
	c.running.Go(func() {
		defer close(ended)
		log, err := os.Create(c.path(name + ".log"))
		if err == nil {
			cmd := tools.Command(ctx, c.dir, tools.Path(set, "bin/"+name), args...)
			cmd.Stdout = log
			cmd.Stderr = log
			cmd.Env = append(cmd.Env, frugalRuntime...)
			err = errors.Join(cmd.Run(), log.Close())
		}
		if ctx.Err() != nil {
			return
		}
		output, _ := os.ReadFile(c.path(name + ".log"))
		c.stop(fmt.Errorf("%s ended: %w: %s", name, err, strings.TrimSpace(string(output[max(0, len(output)-1500):]))))
	})
}
