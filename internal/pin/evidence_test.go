package pin

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/windows"
)

// pinTemplate passes a Deployment through a stream, after the other objects.
func pinTemplate(t *testing.T, options Options, template string, others ...string) (w *Workload, edited bool) {
	t.Helper()
	object := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {a: b}}, template: {" +
		template + "}}}"
	before := strings.Join(append(others, object), "\n---\n")
	after, result, err := Stream(t.Context(), []byte("---\n"+before), options)
	must(t, err)
	return result.Workloads[0], string(after) != "---\n"+before
}

func withContainer(fields string) string {
	return "spec: {containers: [{name: app, image: 'corp/app:1', " + fields + "}]}"
}

func withImage(image string) string {
	return "spec: {containers: [{name: app, image: '" + image + "'}]}"
}

func withSpec(fields string) string {
	return "spec: {containers: [{name: app, image: 'corp/app:1'}], " + fields + "}"
}

func withLabels(labels string) string {
	return "metadata: {labels: {" + labels + "}}, " + withImage("corp/app:1")
}

func requiring(expression string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{" +
		expression + "}]}]}}}"
}

func preferring(expression string) string {
	return "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{" +
		expression + "}]}}]}}"
}

const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

func TestAHintOfWindowsNeedsADecision(t *testing.T) {
	for _, c := range [][2]string{
		{withContainer(`command: [PowerShell.exe, -File, run]`), "powershell.exe in its command"},
		{withContainer(`command: [powershell, -Command, run]`), "the program powershell"},
		{withContainer(`args: [cmd, /c, run]`), "the program cmd"},
		{withContainer(`command: [tini, cmd, /C, run]`), "the program cmd"},
		{withContainer(`command: [Orders.EXE]`), "a .exe file"},
		{withContainer(`args: [start.bat]`), "a .bat file"},
		{withContainer(`command: [dotnet, 'c:/app/web.dll']`), "a Windows path"},
		{withContainer(`command: [pwsh, '.\start']`), "a Windows path"},
		{withContainer(`args: ['--logs=D:\new']`), "a Windows path"},
		{withContainer(`command: [/bin/sh, -c, 'cp a C:\app']`), "a Windows path"},
		{withContainer(`workingDir: /inetpub/wwwroot`), "in its workingDir"},
		{withContainer(`volumeMounts: [{name: a, mountPath: 'd:'}]`), "in its volumeMounts"},
		{withContainer(`volumeMounts: [{name: a, mountPath: '\data'}]`), "in its volumeMounts"},
		{withContainer(`env: [{name: A, value: '\\files\share'}]`), "a Windows path in its env"},
		{withContainer(`env: [{name: A, value: 'npipe:////./pipe/docker_engine'}]`), "a named pipe"},
		{withContainer(`env: [{name: A, value: '%ProgramData%/app'}]`), "a Windows variable"},
		{withContainer(`startupProbe: {exec: {command: [check.cmd]}}`), "in its probes"},
		{withContainer(`lifecycle: {preStop: {exec: {command: [iisreset, /stop]}}}`), "in its lifecycle hooks"},
		{withContainer(`securityContext: {runAsUser: 1, windowsOptions: {runAsUserName: ContainerUser}}`), "a Windows account"},
		{withSpec(`volumes: [{name: v, hostPath: {path: '\\.\pipe\containerd'}}]`), "its volume v has a named pipe"},
		{withSpec(`volumes: [{name: v, csi: {driver: d, fsType: NTFS}}]`), "NTFS"},
		{withSpec(`initContainers: [{name: first, image: corp/init, command: [setup.ps1]}]`), "its container first"},
		{withSpec(`ephemeralContainers: [{name: debug, image: corp/debug, command: [cmd.exe]}]`), "its container debug"},
		{withSpec(`ephemeralContainers: [{name: debug, image: 'corp/debug:nanoserver'}]`), "its container debug"},
		{withSpec(`initContainers: [{name: first, image: 'corp/init:nanoserver'}]`), "corp/init:nanoserver"},
		{withSpec(`nodeSelector: {agentpool: akswin}`), "agentpool=akswin"},
		{withSpec(`nodeSelector: {cloud.google.com/gke-os-distribution: windows_ltsc}`), "windows_ltsc"},
		{withSpec(`nodeSelector: {example.com/windows: 'true'}`), "example.com/windows=true"},
		{withSpec(`nodeSelector: {dormer.dev/pool: other}`), "may be a Windows pool"},
		{withSpec(`nodeSelector: {team: legacy}`), "a label of the Windows pool win"},
		{withSpec(requiring(`key: karpenter.sh/nodepool, operator: In, values: [general, win22]`)), "win22"},
		{withSpec(preferring(`key: kubernetes.io/os, operator: NotIn, values: [linux]`)), "it prefers"},
		{withSpec(preferring(`key: node.kubernetes.io/windows-build, operator: Exists`)), "it prefers"},
		{withSpec(`tolerations: [{key: dedicated, value: win}]`), "dedicated=win"},
		{withSpec(`tolerations: [{key: example.com/Windows, operator: Exists}]`), "example.com/Windows"},
		{withSpec(`runtimeClassName: runhcs-wcow-process`), "RuntimeClass"},
		{withLabels(`platform: Windows`), "platform=Windows"},
		{withContainer(`command: [pwsh, -c, 'Start-Service W3SVC']`), "a Windows command"},
		{withContainer(`command: [ping, -t, localhost]`), "a Windows command"},
		{withContainer(`command: [ServiceMonitor, w3svc]`), "the program servicemonitor"},
		{withContainer(`command: [dotnet, 'bin\Web.dll']`), "a Windows path"},
		{withContainer(`command: [pwsh, -c, 'ls $env:ProgramFiles']`), "a Windows variable"},
		{withContainer(`args: ['%APP_HOME%\run']`), "a Windows variable"},
		{withContainer(`args: ['-oC:\out']`), "a Windows path"},
		{withContainer(`args: [setup.msi]`), "a .msi file"},
		{withContainer(`workingDir: /Users/ContainerUser`), "in its workingDir"},
		{withContainer(`env: [{name: A, value: 'L:\temp'}]`), "a Windows path in its env"},
		{withContainer(`env: [{name: A, value: 'file:C:\logs'}]`), "a Windows path in its env"},
		{withContainer(`env: [{name: A, value: Orders.exe}]`), "a .exe file in its env"},
		{withContainer(`env: [{name: OS, value: Windows_NT}]`), "a Windows variable"},
		{withSpec(`nodeSelector: {kubernetes.io/hostname: ec2amaz-4k2j1}`), "ec2amaz"},
		{withSpec(`runtimeClassName: hyperv`), "RuntimeClass"},
		{withSpec(`topologySpreadConstraints: [{topologyKey: node.kubernetes.io/windows-build}]`), "it spreads"},
		{"metadata: {annotations: {io.microsoft.container.processor.count: '2'}}, " + withImage("corp/app:1"), "an annotation for Windows"},
		{withSpec(`nodeSelector: {pool: legacy}`), "pool=legacy, and nothing shows"},
		{withSpec(`nodeSelector: {eks.amazonaws.com/nodegroup: ng-2, kubernetes.io/arch: amd64}`), "nodegroup=ng-2, and nothing shows"},
		{withSpec(`nodeSelector: {kubernetes.io/hostname: web-2}`), "nothing shows"},
		{withSpec(`nodeSelector: {node-role.kubernetes.io/legacy: ''}`), "nothing shows"},
		{withSpec(requiring(`key: legacy, operator: Exists`)), "legacy Exists, and nothing shows"},
		{withSpec(requiring(`key: generation, operator: Lt, values: ['3']`)), "nothing shows"},
		{withSpec(`nodeSelector: {topology.kubernetes.io/zone: '${ZONE}'}`), "variable ${ZONE}"},
		{withSpec(requiring(`key: kubernetes.io/os, operator: NotIn, values: ['$(other)']`)), "variable $(other)"},
		{withSpec(preferring(`key: '${KEY}', operator: Exists`)), "variable ${KEY}"},
		{withSpec(`tolerations: [{key: dedicated, value: __POOL__}]`), "variable __POOL__"},
		{withSpec(`runtimeClassName: '${CLASS}'`), "variable ${CLASS}"},
		{withSpec(`tolerations: [{key: node.kubernetes.io/os, operator: Exists}]`), "the taint node.kubernetes.io/os"},
		{withSpec(`tolerations: [{key: example.com/os-type, value: other}]`), "os-type=other"},
		{withContainer(`env: [{name: TARGET_OS, value: windows}]`), "a setting for Windows in its env"},
		{withContainer(`env: [{name: RID, value: win-x64}]`), "a setting for Windows"},
		{withContainer(`env: [{name: IS_WINDOWS, value: 'true'}]`), "a setting for Windows"},
		{withContainer(`env: [{name: PATHEXT, value: .COM}]`), "a Windows variable"},
		{withContainer(`args: [--target-os=windows]`), "a setting for Windows in its command"},
		{withContainer(`args: [--platform, windows/amd64]`), "a setting for Windows"},
		{withContainer(`command: [net, start, shop]`), "a Windows command"},
		{withContainer(`command: [choco, upgrade, all]`), "the program choco"},
		{withContainer(`resources: {limits: {microsoft.com/directx: 1}}`), "a DirectX device"},
		{withImage("corp/app:_BUILD_ID_"), "variable _BUILD_ID_"},
		{withImage("corp/app:change-me"), "only a placeholder"},
		{withContainer(`workingDir: /Windows`), "in its workingDir"},
		{withImage("corp/app:1.2-nano"), "suggests Windows"},
		{withImage("corp/app:1.2-21H2"), "suggests Windows"},
		{withImage("corp/app:core2022"), "suggests Windows"},
		{withImage("corp/app:10.0.25398.1"), "suggests Windows"},
		{withImage("corp/app:1-server2022"), "suggests Windows"},
		{withImage("corp/app:1-ltsc"), "suggests Windows"},
		{withImage("corp/winservice:1"), "suggests Windows"},
		{withImage("corp/aspnet:4.8"), "suggests Windows"},
		{withImage("microsoft/dotnet-framework:4.7"), "suggests Windows"},
		{withImage("corp/app:1-win2019"), "suggests Windows"},
		{withImage("corp/app:2-20348"), "suggests Windows"},
		{withImage("corp/app:2-windows" + digest), "suggests Windows"},
		{withImage("corp/windows/app"), "suggests Windows"},
		{withImage("corp.example/sync-windows-users:1"), "suggests Windows"},
		{withImage("corp.example:5000/sync-windows-users:1"), "suggests Windows"},
		{withImage("golang:1.22-nanoserver-ltsc2022"), "suggests Windows"},
		{withImage("mirror.example/mcr.microsoft.com/dotnet/framework/aspnet:4.8"), "suggests Windows"},
		{withImage("mcr.microsoft.com.example/windows/servercore:ltsc2022"), "suggests Windows"},
		{withImage("${IMAGE}"), "variable ${IMAGE}"},
		{withImage("$(registry)/app:1"), "variable $(registry)"},
		{withImage("corp/app:$TAG"), "variable $TAG"},
		{withImage("corp/app:{{ tag }}"), "variable {{ tag }}"},
		{withImage("corp/app:__BuildId__"), "variable __BuildId__"},
		{withImage("corp/app:IMAGE_TAG"), "variable IMAGE_TAG"},
		{withImage("corp/app@${DIGEST}"), "variable ${DIGEST}"},
		{withImage("@app@"), "not a valid image reference"},
	} {
		template, want, options := c[0], c[1], defaultOptions()
		options.Pools[0].Labels = map[string]string{"team": "legacy"}
		if w, edited := pinTemplate(t, options, template); edited || !w.NeedsDecision || !strings.Contains(w.Reason, want) {
			t.Errorf("%s: got %q, want a decision because of %q", template, describe(w.Fix), want)
		}
		for _, options.OS = range []corev1.OSName{corev1.Linux, corev1.Windows} {
			if w, edited := pinTemplate(t, options, template); !edited || w.OS != options.OS ||
				(w.OS == corev1.Linux) != strings.Contains(w.OverriddenHint, want) {
				t.Errorf("%s: --os %s gives %q", template, options.OS, describe(w.Fix))
			}
		}
	}
}

func TestANamespaceNamedForWindowsNeedsADecision(t *testing.T) {
	pod := "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: windows-apps}, " + withImage("corp/app:1") + "}"
	if w, _ := pinTemplate(t, defaultOptions(), withImage("corp/app:1"),
		pod); !w.NeedsDecision || !strings.Contains(w.Reason, "its namespace") {
		t.Errorf("got %q", describe(w.Fix))
	}
}

func TestWhatOnlyResemblesAHintIsIgnored(t *testing.T) {
	for _, template := range []string{
		withContainer(`command: [pwsh, -File, /app/start.ps1]`),
		withContainer(`command: [/opt/microsoft/powershell/7/pwsh, -Command, '$env:HOME']`),
		withContainer(`args: [--os=linux, --exclude=windows, --goos, windows, --platform]`),
		withImage("corp/image-placeholder:1"),
		withContainer(`command: [mono, Server.exe]`),
		withContainer(`command: [dotnet, Web.dll]`),
		withContainer(`command: [sh, -c, 'printf "A:\n"; sed "s/a:\(.*\)/\1/"; go build -o app.exe; date +%d%m%Y']`),
		withContainer(`args: [--window-size=5, --health.cmd, 'https://example.com/setup.exe', '--match=\\d\\w+', 'x:/data']`),
		withContainer(`env: [{name: GOOS, value: windows}, {name: URL, value: 'https://a.blob.core.windows.net/b'}]`),
		withContainer(`volumeMounts: [{name: a, mountPath: /dashboards/windows-nodes}]`),
		withContainer(`securityContext: {windowsOptions: {hostProcess: false}}`),
		withSpec(`tolerations: [{operator: Exists}, {key: os, value: linux}, {key: maintenance-window, operator: Exists}]`),
		withSpec(preferring(`key: site, operator: In, values: [darwin, winnipeg, digital-twin]`)),
		withSpec(preferring(`key: windows, operator: In, values: ['false']`)),
		withSpec(`nodeSelector: {kubernetes.io/arch: amd64, topology.kubernetes.io/zone: a, node.kubernetes.io/instance-type: m5.large}`),
		withSpec(`nodeSelector: {node-role.kubernetes.io/control-plane: '', nvidia.com/gpu.present: 'true', pool: linux-large}`),
		withSpec(`tolerations: [{key: node.kubernetes.io/os, value: linux}, {key: os, value: ubuntu}, {key: chaos, operator: Exists}]`),
		withContainer(`env: [{name: CHARSET, value: windows-1252}, {name: IS_WINDOWS, value: 'false'}]`),
		withImage("corp/nano:1.0.1709"),
		withImage("corp/app:nano-alpine"),
		withSpec(requiring(`key: pool, operator: NotIn, values: [windows]`)),
		withSpec(requiring(`key: dormer.dev/pool, operator: DoesNotExist`)),
		withSpec(preferring(`key: kubernetes.io/os, operator: NotIn, values: [windows]`)),
		withLabels(`window-size: '5', windowSize: '5', app: winston, windows: 'false'`),
		withContainer(`command: [ping, -t, '5', localhost]`),
		withContainer(`command: [start-service, '--match=^app\.json', '--format=%d%\n']`),
		withContainer(`env: [{name: A, value: 'https://example.com/setup.exe'}, {name: B, value: 'a:\n b'}]`),
		withImage("corp/sqlserver2022:1"),
		withImage("corp/darwin-builder:1"),
		withImage("corp/sliding-window:1.0.2004"),
		withImage("corp/app:ubuntu-2004"),
		withImage("windows.example:1809/app"),
		withImage("corp/app:1.0-SNAPSHOT" + digest),
		withImage("mcr.microsoft.com/dotnet/aspnet:8.0"),
		withImage("mcr.microsoft.com/powershell:7.4"),
		withImage("ko://example.com/Corp/app"),
	} {
		if w, edited := pinTemplate(t, defaultOptions(), template); !edited || !w.Presumed {
			t.Errorf("%s: got %q", template, describe(w.Fix))
		}
	}
}

func TestBaseImagesAreEvidenceAndAreReported(t *testing.T) {
	for _, image := range []string{
		"mcr.microsoft.com/windows/server:ltsc2025", "mcr.microsoft.com:443/windows/nanoserver" + digest,
		"MCR.microsoft.com/dotnet/framework/aspnet:4.8",
		"mcr.microsoft.com/dotnet/aspnet:8.0-nanoserver-ltsc2022" + digest, windows.HostProcessImage,
	} {
		if w, edited := pinTemplate(t, defaultOptions(), withImage(image)); !edited ||
			w.OS != corev1.Windows || !strings.Contains(fmt.Sprint(w.ByName), image) {
			t.Errorf("%s: got %q, because %v", image, describe(w.Fix), w.ByName)
		}
	}
	w, _ := pinTemplate(t, defaultOptions(), "spec: {os: {name: windows}, containers: [{name: app, image: 'corp/app:1-ltsc2019'}]}")
	if !strings.Contains(fmt.Sprint(w.ByName), "the tag 1-ltsc2019") {
		t.Errorf("a build that only a tag tells is reported as %v", w.ByName)
	}
}

func TestConflictingHintsNeedADecision(t *testing.T) {
	const base = "{name: app, image: 'mcr.microsoft.com/windows/nanoserver:ltsc2022'}"
	for template, want := range map[string]string{
		"spec: {containers: [" + base + "], initContainers: [{name: b, image: busybox, command: [/bin/sh]}]}": "runs /bin/sh, but",
		"spec: {containers: [" + base + ", {name: b, image: 'nginx:1-alpine'}]}":                              "suggests Linux, but",
		"spec: {containers: [" + base + "], nodeSelector: {kubernetes.io/os: linux}}":                         "it selects Linux, but",
	} {
		if w, edited := pinTemplate(t, defaultOptions(), template); edited || !w.NeedsDecision || !strings.Contains(w.Reason, want) {
			t.Errorf("%s: got %q", template, describe(w.Fix))
		}
	}
}

func TestTheRegistryOutweighsANameAndAnUnknownLabel(t *testing.T) {
	const image = "corp/compiler:1-windows"
	options := defaultOptions()
	options.Images = map[string]windows.Variants{image: {Linux: true}}
	if w, _ := pinTemplate(t, options,
		"spec: {nodeSelector: {pool: legacy}, containers: [{name: app, image: '"+image+"'}]}"); w.OS != corev1.Linux || w.Presumed {
		t.Errorf("got %q", describe(w.Fix))
	}
}

func TestNodesInTheInputAreEvidence(t *testing.T) {
	node := func(name, labels, taints string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}, spec: {taints: [%s]}}", name, labels, taints)
	}
	const rancher, master = "{key: cattle.io/os, value: linux, effect: NoSchedule}", "{key: master, effect: NoSchedule}"
	nodes := []string{
		node("a", "kubernetes.io/os: linux", rancher+", "+master), node("b",
			"kubernetes.io/os: linux, dormer.dev/pool: system, disk: ssd", rancher),
		node("c", "kubernetes.io/os: windows, pool: blue", ""),
	}
	for template, want := range map[string]string{
		withImage("corp/app:1"):                             "linux kubernetes.io/os=linux +cattle.io/os presumed",
		withSpec("nodeSelector: {kubernetes.io/os: linux}"): "linux +cattle.io/os",
		withSpec("tolerations: [" + rancher + "]"):          "linux kubernetes.io/os=linux presumed",
		withSpec("nodeSelector: {dormer.dev/pool: system}"): "linux kubernetes.io/os=linux +cattle.io/os presumed",
		withSpec("nodeSelector: {disk: ssd}"):               "linux kubernetes.io/os=linux +cattle.io/os presumed",
		withSpec("nodeSelector: {disk: hdd}"):               "conflict: it selects nodes by disk=hdd, and nothing shows that those run Linux",
		withSpec("nodeSelector: {pool: blue}"):              "conflict: its selector or affinity matches only Windows nodes",
	} {
		if w, _ := pinTemplate(t, defaultOptions(), template, nodes...); describe(w.Fix) != want {
			t.Errorf("%s: got %q, want %q", template, describe(w.Fix), want)
		}
	}
}

func TestHyperVIsolationNeedsNoBuild(t *testing.T) {
	const class = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: runhcs-wcow-hypervisor}"
	w, _ := pinTemplate(t, defaultOptions(),
		"spec: {runtimeClassName: vm, containers: [{name: app, image: 'mcr.microsoft.com/windows:ltsc2019'}]}", class)
	if w.OS != corev1.Windows || w.SelectsBuild() {
		t.Errorf("got %q", describe(w.Fix))
	}
}
