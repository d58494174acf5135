package winhost

import (
	"cmp"
	"context"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

// kubeletVersion simulates kubelet.exe --version, the only use of it outside its service.
func kubeletVersion(_ context.Context, c *call) error {
	if !slices.Equal(c.args, []string{"--version"}) {
		return unknownUse(c)
	}
	_, err := fmt.Fprintln(c.out, "Kubernetes "+versionOf(c.file))
	return err
}

// kubeletFlags is a command line that the real kubelet has accepted, by flag.
type kubeletFlags map[string]string

// parseKubelet parses the service's command line, with or without kube-log-runner.
func (h *Host) parseKubelet(line string) (version string, flags kubeletFlags, err error) {
	words := strings.Fields(line)
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, `\kubelet.exe`) })
	if at < 0 || !h.exists(words[0]) || !h.exists(words[at]) {
		return "", nil, errors.New("the system cannot find the file specified")
	}
	flags = kubeletFlags{}
	var portable []string
	for _, word := range words[at+1:] {
		name, value, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		flags[name] = value
		if name != "windows-service" && name != "windows-priorityclass" && name != "config" {
			portable = append(portable, word)
		}
	}
	// The real kubelet validates its flags first, and exits at the missing file before it changes anything.
	missing := filepath.Join(h.dir, "no-such-config")
	_, kubeletErr := tools.Output(tools.Command(h.life, h.dir,
		tools.Path(h.site.ControlPlane.Release, "bin/kubelet"), append(portable, "--config="+missing)...))
	_, isService := flags["windows-service"]
	_, enforces := flags["enforce-node-allocatable"]
	switch {
	case kubeletErr == nil || !strings.Contains(kubeletErr.Error(), "failed to load kubelet config file"):
		err = fmt.Errorf("the real kubelet refuses the command line: %.600w", kubeletErr)
	case !isService:
		err = errors.New("the service did not respond to the start or control request in a timely fashion")
	case flags["cgroups-per-qos"] != "false" || !enforces || flags["enforce-node-allocatable"] != "":
		err = errors.New("invalid configuration: CgroupsPerQOS and EnforceNodeAllocatable are not supported on Windows")
	case flags["container-runtime-endpoint"] != criSocket:
		err = errors.New("validate service connection: the container runtime is not there")
	}
	return versionOf(h.Path(words[at])), flags, err
}

// node returns the Node that a kubelet with these flags registers.
func (f kubeletFlags) node(state State, version, runtime string) *corev1.Node {
	build := fmt.Sprintf("10.0.%d", state.Build)
	node := sim.NewNode(cmp.Or(f["hostname-override"], strings.ToLower(state.Name)), corev1.Windows,
		corev1.NodeSystemInfo{
			KubeletVersion: version, KernelVersion: fmt.Sprint(build, ".", state.UBR()), ContainerRuntimeVersion: "containerd://" + runtime,
		})
	node.Status.NodeInfo.SystemUUID = strings.ToUpper(state.UUID)
	node.Labels[corev1.LabelWindowsBuild] = build
	node.Spec.ProviderID = f["provider-id"]
	items := func(flag string) []string { return strings.FieldsFunc(f[flag], func(r rune) bool { return r == ',' }) }
	for _, label := range items("node-labels") {
		key, value, _ := strings.Cut(label, "=")
		node.Labels[key] = value
	}
	for _, taint := range items("register-with-taints") {
		pair, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(pair, "=")
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	if f["cloud-provider"] == "external" {
		node.Spec.Taints = append(node.Spec.Taints, sim.CloudTaint)
	}
	return node
}

type kubeletConfig struct {
	ClusterDNS      []string
	VolumePluginDir string
	SystemReserved  map[string]string
	MaxPods         int64
}

// applyLimits sets the reserved memory and maxPods. A flag replaces the file's value, even if that is a whole map.
func (c kubeletConfig) applyLimits(kubelet *sim.Kubelet, flags kubeletFlags) (err error) {
	if list, set := flags["system-reserved"]; set {
		c.SystemReserved = map[string]string{}
		for pair := range strings.SplitSeq(list, ",") {
			name, amount, _ := strings.Cut(pair, "=")
			c.SystemReserved[name] = amount
		}
	}
	var invalid error
	kubelet.ReservedMemory, invalid = resource.ParseQuantity(cmp.Or(c.SystemReserved["memory"], "0"))
	kubelet.MaxPods, err = strconv.ParseInt(cmp.Or(flags["max-pods"], strconv.FormatInt(c.MaxPods, 10)), 10, 32)
	return errors.Join(invalid, err)
}

// makeKubeletFolders creates the kubelet's folders with inherited permissions, as the real kubelet does.
func (h *Host) makeKubeletFolders(config kubeletConfig, flags kubeletFlags) (err error) {
	plugins := cmp.Or(flags["volume-plugin-dir"], config.VolumePluginDir, "/usr/libexec/kubernetes/kubelet-plugins/volume/exec/")
	plugins = "C:" + strings.TrimSuffix(strings.ReplaceAll(strings.TrimPrefix(plugins, "C:"), "/", `\`), `\`)
	h.Change(func(s *State) { s.PluginFolder = plugins })
	for _, folder := range []string{plugins, `C:\var\lib\kubelet\pods`, `C:\var\log\pods`, `C:\var\log\containers`} {
		err = errors.Join(err, os.MkdirAll(h.Path(folder), 0o755))
	}
	return err
}

func (h *Host) startKubelet(line string) error {
	version, flags, err := h.parseKubelet(line)
	if err != nil {
		return err
	}
	var config kubeletConfig
	text, err := os.ReadFile(h.Path(flags["config"]))
	if err := errors.Join(err, yaml.Unmarshal(text, &config)); err != nil {
		return err
	}
	if ip := flags["node-ip"]; ip != h.machine.IP && (ip != "" || len(h.State().Addresses) > 1) {
		return fmt.Errorf("the other nodes do not reach the node address %q", ip)
	}
	kubelet := &sim.Kubelet{
		Node:    flags.node(h.State(), version, versionOf(h.Path(`C:\Program Files\containerd\containerd.exe`))),
		Machine: h.machine, Runtime: windowsRuntime{h, config.ClusterDNS[0]}, Registry: h.site.Registry, Images: &h.images,
	}
	if err := errors.Join(config.applyLimits(kubelet, flags), h.makeKubeletFolders(config, flags)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(h.life)
	ended := make(chan struct{})
	untrack := h.track("service/kubelet", func() { cancel(); <-ended })
	h.running.Go(func() {
		defer close(ended)
		defer untrack()
		err := h.bootstrap(ctx, flags, kubelet.Node.Name)
		if err == nil {
			kubelet.Config, err = clientcmd.BuildConfigFromFlags("", h.Path(flags["kubeconfig"]))
		}
		if err == nil {
			// Given files, client-go shares one connection with the host's earlier kubelets, and cuts it when it sees the new certificate.
			err = rest.LoadTLSFiles(kubelet.Config)
		}
		if err == nil {
			kubelet.Config.QPS = -1
			err = kubelet.Run(ctx)
		}
		if err != nil && ctx.Err() == nil {
			_ = h.write(h.Path(kubeletLog), []byte(err.Error()))
		}
	})
	return nil
}

// bootstrap gets the node's certificate from the real controller manager, with the join token.
func (h *Host) bootstrap(ctx context.Context, flags kubeletFlags, name string) error {
	pem := h.Path(flags["cert-dir"] + `\kubelet-client-current.pem`)
	if h.exists(pem) && h.exists(flags["kubeconfig"]) {
		return nil
	}
	config, err := clientcmd.BuildConfigFromFlags("", h.Path(flags["bootstrap-kubeconfig"]))
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	server := &api.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
	if err := controlplane.WriteKubeconfig(h.Path(flags["kubeconfig"]), server,
		&api.AuthInfo{ClientCertificate: pem, ClientKey: pem}); err != nil {
		return err
	}
	keyText, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	key, err := keyutil.ParsePrivateKeyPEM(keyText)
	if err != nil {
		return err
	}
	csr, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + name, Organization: []string{"system:nodes"}}, nil, nil)
	if err != nil {
		return err
	}
	requests := client.CertificatesV1().CertificateSigningRequests()
	request, err := requests.Create(ctx, &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "csr-"},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: csr, SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
			Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		},
	}, metav1.CreateOptions{})
	for err == nil && len(request.Status.Certificate) == 0 {
		err = tools.Sleep(ctx, 25*time.Millisecond)
		if err == nil {
			request, err = requests.Get(ctx, request.Name, metav1.GetOptions{})
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(h.write(pem+".new", slices.Concat(request.Status.Certificate, keyText)), os.Rename(pem+".new", pem))
}
