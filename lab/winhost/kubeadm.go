package winhost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

const (
	criSocket     = "npipe:////./pipe/containerd-containerd"
	kubeletConf   = `C:\etc\kubernetes\kubelet.conf`
	bootstrapConf = `C:\etc\kubernetes\bootstrap-kubelet.conf`
	caFile        = `C:\etc\kubernetes\pki\ca.crt`
	kubeletLog    = `C:\var\log\kubelet\kubelet.log`
	clientCert    = `C:\var\lib\kubelet\pki\kubelet-client-current.pem`
)

type joinConfiguration struct {
	NodeRegistration struct{ Name, CRISocket string }
	Discovery        struct {
		BootstrapToken    struct{ Token string }
		File              struct{ KubeConfigPath string }
		TLSBootstrapToken string
	}
}

// kubeadm has the real kubeadm validate the configuration and do the discovery. It simulates only
// the part that would write to this machine.
func (h *Host) kubeadm(ctx context.Context, c *call) error {
	flags := sim.NewFlags()
	config := flags.String("config", "", "")
	force := flags.Bool("force", false, "")
	socket := flags.String("cri-socket", "", "")
	if err := flags.Parse(c.args); err != nil {
		return err
	}
	switch {
	case !strings.HasPrefix(c.dir, h.Path(`C:\`)):
		return errors.New("kubeadm's paths have no drive, so it must run on C")
	case flags.Arg(0) == "join":
		return h.join(ctx, c, h.path(c, *config))
	case slices.Equal(flags.Args(), []string{"upgrade", "node"}):
		return h.upgradeNode(ctx, c)
	case flags.Arg(0) != "reset" || !*force || *socket != criSocket:
		return unknownUse(c)
	}
	// kubeadm reset only warns if there is no kubelet to stop.
	_ = h.stopService("kubelet", false)
	err := errors.Join(os.RemoveAll(h.Path(kubeletConf)), os.RemoveAll(h.Path(bootstrapConf)))
	// kubeadm reset empties these folders, but does not delete them.
	for _, folder := range []string{`C:\etc\kubernetes\pki`, `C:\var\lib\kubelet`} {
		children, _ := os.ReadDir(h.Path(folder))
		for _, child := range children {
			path := folder + `\` + child.Name()
			h.Change(func(s *State) { s.deletePermissions(path) })
			err = errors.Join(err, os.RemoveAll(h.Path(path)))
		}
	}
	return err
}

// upgradeNode downloads the kubelet's configuration again, with the node's credentials.
func (h *Host) upgradeNode(ctx context.Context, c *call) error {
	config, err := clientcmd.BuildConfigFromFlags("", h.Path(kubeletConf))
	if err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	configMaps := client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	cluster, unread := configMaps.Get(ctx, "kubeadm-config", metav1.GetOptions{})
	settings, err := configMaps.Get(ctx, "kubelet-config", metav1.GetOptions{})
	if err := errors.Join(unread, err); err != nil {
		return err
	}
	_, stated, _ := strings.Cut(cluster.Data["ClusterConfiguration"], "kubernetesVersion: ")
	if own := minorOf(versionOf(c.file)); minorOf(stated) < own-1 {
		return fmt.Errorf("this version of kubeadm only supports deploying clusters with the control plane version >= 1.%d.0", own-1)
	}
	return h.write(h.Path(`C:\var\lib\kubelet\config.yaml`), []byte(settings.Data["kubelet"]))
}

func (h *Host) preflight(c *call) error {
	onPath := func(name string) bool {
		return slices.ContainsFunc(strings.Split(c.env["Path"], ";"), func(folder string) bool {
			return folder != "" && h.exists(folder+`\`+name)
		})
	}
	switch containerd := h.State().Service("containerd"); {
	case !onPath("kubelet.exe"):
		return errors.New(`[ERROR KubeletVersion]: exec: "kubelet": executable file not found in %PATH%`)
	case minorOf(versionOf(c.file)) <= 30 && !onPath("crictl.exe"):
		return errors.New(`crictl is required by the container runtime: executable file not found in %PATH%`)
	case containerd == nil || !containerd.Running:
		return errors.New("[ERROR CRI]: container runtime is not running")
	case h.exists(kubeletConf) || h.exists(caFile):
		return errors.New("[ERROR FileAvailable]: kubelet.conf or ca.crt already exists")
	}
	return nil
}

func (h *Host) join(ctx context.Context, c *call, file string) error {
	text, err := os.ReadFile(file)
	var join joinConfiguration
	if err := errors.Join(err, json.Unmarshal(text, &join), h.preflight(c)); err != nil {
		return err
	}
	if err := h.askRealKubeadm(ctx, c, string(text), join); err != nil {
		return err
	}
	plane := h.site.ControlPlane
	server := &api.Cluster{Server: "https://" + plane.Endpoint, CertificateAuthorityData: plane.CACert}
	token := join.Discovery.BootstrapToken.Token
	if join.Discovery.TLSBootstrapToken != "" {
		token = join.Discovery.TLSBootstrapToken
	}
	client, err := kubernetes.NewForConfig(&rest.Config{
		Host: server.Server, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: plane.CACert},
	})
	if err != nil {
		return err
	}
	name := join.NodeRegistration.Name
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	isReady := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	if err == nil && slices.ContainsFunc(node.Status.Conditions, isReady) {
		return fmt.Errorf("a Node with name %q and status \"Ready\" already exists in the cluster", name)
	}
	settings, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kubelet-config", metav1.GetOptions{})
	if err != nil {
		return err
	}
	err = errors.Join(h.write(h.Path(caFile), plane.CACert),
		h.write(h.Path(`C:\var\lib\kubelet\config.yaml`), []byte(settings.Data["kubelet"])),
		controlplane.WriteKubeconfig(h.Path(bootstrapConf), server, &api.AuthInfo{Token: token}), h.stopService("kubelet", false))
	if err == nil {
		err = h.startService("kubelet")
	}
	if err != nil {
		return err
	}
	// The real kubeadm has the same timeout.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	if err := tools.Until(ctx, func() bool { return h.exists(clientCert) }); err != nil {
		return fmt.Errorf("timed out waiting for the kubelet to perform the TLS Bootstrap: %w", err)
	}
	return os.Remove(h.Path(bootstrapConf))
}

func (h *Host) askRealKubeadm(ctx context.Context, c *call, text string, join joinConfiguration) error {
	if join.NodeRegistration.CRISocket != criSocket {
		return fmt.Errorf("containerd does not listen on %q", join.NodeRegistration.CRISocket)
	}
	// The Linux build of kubeadm accepts only Linux sockets and paths.
	text = strings.Replace(text, criSocket, "unix://"+filepath.Join(h.dir, "no-runtime"), 1)
	if path := join.Discovery.File.KubeConfigPath; path != "" {
		text = strings.Replace(text, strconv.Quote(path), strconv.Quote(h.path(c, path)), 1)
	}
	file := filepath.Join(h.dir, "join.json")
	run := func(text string, args ...string) error {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
		cmd := tools.Command(ctx, h.dir, tools.Path(h.site.ControlPlane.Release, "bin/kubeadm"), append(args, "--config="+file)...)
		// This PATH keeps kubeadm from inspecting the real machine. It has only a crictl that prints nothing.
		cmd.Env = append(cmd.Env, "PATH="+filepath.Join(h.dir, "kubeadm-path"))
		_, err := tools.Output(cmd)
		return err
	}
	if err := errors.Join(h.write(filepath.Join(h.dir, "kubeadm-path/crictl"), []byte("#!/bin/sh\n")),
		run(text, "config", "validate")); err != nil {
		return err
	}
	// kubeadm resolves the node's name, and only localhost is resolved without a name server.
	return run(strings.Replace(text, strconv.Quote(join.NodeRegistration.Name), `"localhost"`, 1),
		"join", "phase", "preflight", "--ignore-preflight-errors=all")
}
