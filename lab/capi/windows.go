package capi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

const (
	// fixedLine is the native service's command line. The wrapper under nssm appends to it.
	fixedLine = `C:\k\kube-log-runner.exe --log-file=C:/var/log/kubelet/kubelet.log ` +
		`C:\k\kubelet.exe --windows-service --cert-dir=C:/var/lib/kubelet/pki ` +
		`--config=C:/var/lib/kubelet/config.yaml --bootstrap-kubeconfig=C:/etc/kubernetes/bootstrap-kubelet.conf ` +
		`--kubeconfig=C:/etc/kubernetes/kubelet.conf ` +
		`--cgroups-per-qos=false --enforce-node-allocatable= --container-runtime-endpoint=npipe:////./pipe/containerd-containerd --resolv-conf=`
	nssmLine = `C:\k\nssm.exe`

	containerdConfig = "version = 3\n[plugins.'io.containerd.cri.v1.runtime'.cni]\n" +
		"bin_dirs = ['C:/opt/cni/bin']\nconf_dir = 'C:/etc/cni/net.d'\n"
	joinScript = "$env:Path = 'C:\\k'\n& C:\\k\\kubeadm.exe join --config C:\\run\\kubeadm\\join.json\nexit $LASTEXITCODE\n"
)

var jinja = regexp.MustCompile(`\{[{%#]`)

func write(host *winhost.Host, path string, content []byte) error {
	// Drive letters are not case-sensitive on Windows.
	path = host.Path(strings.ToUpper(path[:1]) + path[1:])
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755))
}

// startWindows boots an image as image-builder makes them: with containerd, kubeadm and a kubelet service, and no kube-proxy.
func (c *Cloud) startWindows(life context.Context, vm *VM, osImage image, ip string) (err error) {
	vm.Host, err = winhost.Start(life, c.site.Site, filepath.Join(c.dir, fmt.Sprint(c.vmCount)), vm.Name, ip)
	if err != nil {
		return err
	}
	for _, name := range []string{"kubelet", "kubeadm", "kube-log-runner"} {
		err = errors.Join(err, write(vm.Host, `C:\k\`+name+".exe", winhost.Executable(c.site.Standin, name, c.site.ControlPlane.Version)))
	}
	for _, name := range []string{"ctr", "containerd-shim-runhcs-v1"} {
		err = errors.Join(err, write(vm.Host, `C:\Program Files\containerd\`+name+".exe", winhost.Executable(c.site.Standin, name, "")))
	}
	if osImage.credentialProvider {
		err = errors.Join(err, write(vm.Host, `C:\var\lib\kubelet\credential-provider-config.yaml`, nil))
	}
	vm.NSSM = osImage.nssm
	vm.Host.Change(func(s *winhost.State) {
		s.Build, s.Containers = osImage.build, "Installed"
		s.Services = []winhost.Service{
			{Name: "containerd", Running: true},
			{Name: "kubelet", DependsOn: "containerd", PathName: map[bool]string{true: nssmLine, false: fixedLine}[osImage.nssm]},
		}
		// On a real node, Calico creates the second rule.
		s.Rules = []winhost.Rule{
			{Name: "kubelet", Protocol: "TCP", LocalPort: 10250}, {Name: "OverlayTraffic4789UDP", Protocol: "UDP", LocalPort: sim.CalicoVXLAN.Port},
		}
	})
	return errors.Join(err, write(vm.Host, `C:\Program Files\containerd\config.toml`, []byte(containerdConfig)),
		write(vm.Host, `C:\Program Files\containerd\containerd.exe`, winhost.Executable(c.site.Standin, "containerd", "2.1.4")))
}

// bootWindows simulates cloudbase-init.
func (c *Cloud) bootWindows(ctx context.Context, m *machine, _ string, data bootstrapSpec) error {
	host := m.vm.Host
	if text := strings.Replace(encode(data), strings.Trim(encode(hostNameVariable), `"`), "", 1); jinja.MatchString(text) {
		return errors.New("the user data is a Jinja template, and contains Jinja delimiters that were not escaped")
	}
	for _, file := range data.Files {
		if err := write(host, file.Path, []byte(file.Content)); err != nil {
			return err
		}
	}
	if err := runBatch(ctx, host, data.PreKubeadmCommands); err != nil {
		return err
	}
	if err := c.join(ctx, m.vm, data.JoinConfiguration.NodeRegistration); err != nil {
		return err
	}
	// The bootstrap is reported as successful before these commands run, so their failure is not reported.
	_ = runBatch(ctx, host, data.PostKubeadmCommands)
	return nil
}

// runBatch continues after a line that fails, as cmd.exe does, unless the line ends in "|| exit 1".
func runBatch(ctx context.Context, host *winhost.Host, lines []string) error {
	for _, line := range lines {
		line, stops := strings.CutSuffix(line, " || exit 1")
		var output sim.Log
		if err := host.Run(ctx, line, &output); err != nil && stops {
			return fmt.Errorf("%w: %s", err, &output)
		}
	}
	return nil
}

func (c *Cloud) join(ctx context.Context, vm *VM, node registration) error {
	// These are the flags that kubeadm writes to kubeadm-flags.env, where kubeletExtraArgs override kubeadm's own.
	var taints, extra []string
	for _, taint := range node.Taints {
		taints = append(taints, taint.ToString())
	}
	written, line := flags{"register-with-taints": strings.Join(taints, ",")}, fixedLine
	maps.Copy(written, node.KubeletExtraArgs)
	for _, name := range slices.Sorted(maps.Keys(written)) {
		line += " --" + name + "=" + written[name]
		extra = append(extra, fmt.Sprintf(`{"name": %q, "value": %q}`, name, written[name]))
	}
	vm.Host.Change(func(s *winhost.State) {
		// Only the wrapper under nssm reads kubeadm-flags.env.
		if kubelet := s.Service("kubelet"); kubelet.PathName == nssmLine {
			kubelet.PathName = line
		} else {
			line = kubelet.PathName
		}
	})
	_, statErr := os.Stat(vm.Host.Path(`C:\var\lib\kubelet\credential-provider-config.yaml`))
	if statErr != nil && strings.Contains(line, "--image-credential-provider-config") {
		return errors.New("the kubelet exits: unable to access the credential provider's configuration")
	}
	configuration := fmt.Sprintf(`{"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "JoinConfiguration",
"nodeRegistration": {"name": %q, "criSocket": %q, "taints": %s, "kubeletExtraArgs": [%s]},
"discovery": {"bootstrapToken": {"token": "%s.%s", "apiServerEndpoint": %q, "unsafeSkipCAVerification": true}}}`,
		strings.Replace(node.Name, hostNameVariable, vm.Name, 1), node.CRISocket, encode(node.Taints),
		strings.Join(extra, ","), joinTokenID, joinTokenSecret, c.site.ControlPlane.Endpoint)
	if node.generated != "" {
		configuration = strings.Replace(node.generated, encode(hostNameVariable), encode(vm.Name), 1)
	}
	if err := errors.Join(write(vm.Host, `C:\run\kubeadm\join.json`, []byte(configuration)),
		write(vm.Host, `C:\run\kubeadm\join.ps1`, []byte(joinScript))); err != nil {
		return err
	}
	return runBatch(ctx, vm.Host, []string{`powershell.exe -ExecutionPolicy Bypass -File C:\run\kubeadm\join.ps1 || exit 1`})
}
